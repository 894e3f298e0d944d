# Holds a pull request that makes the answers worse. Copy this to .github/workflows/reenact.yml.
#
# It expects a gated experiment at evals/release.toml, and these repository settings:
#   variables  REENACT_GIT and REENACT_REV: the address and commit of Reenact's source
#   secrets    the keys of the providers that the experiment calls
name: Reenact

on:
  pull_request:
  # A pull request can read the default branch's cache, so the control is bought once.
  push:
    branches: [main]

permissions:
  contents: read

# A cancelled job may lose replies that it has paid for, so a newer one waits.
concurrency:
  group: reenact-${{ github.ref }}
  cancel-in-progress: false

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Restore Reenact
        id: binary
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/reenact
          key: reenact-binary-${{ runner.os }}-${{ vars.REENACT_REV }}

      - name: Install Reenact
        if: steps.binary.outputs.cache-hit != 'true'
        env:
          REENACT_GIT: ${{ vars.REENACT_GIT }}
          REENACT_REV: ${{ vars.REENACT_REV }}
        run: cargo install --locked --git "$REENACT_GIT" --rev "$REENACT_REV" reenact

      - name: Keep Reenact
        if: steps.binary.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/reenact
          key: ${{ steps.binary.outputs.cache-primary-key }}

      # The replies quote your logs, and anyone who can open a pull request can read this cache.
      - name: Restore the replies
        id: replies
        uses: actions/cache/restore@v4
        with:
          path: results/.cache
          key: reenact-replies-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: reenact-replies-

      # Exits with 5 if a gate holds the release, 4 if a check failed and 3 if it stopped early.
      - name: Run the experiment
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: reenact run evals/release.toml --out results/run

      # Whatever the outcome: a run that failed has paid for its replies too.
      - name: Keep the replies
        if: always() && hashFiles('results/run/plan.json') != ''
        uses: actions/cache/save@v4
        with:
          path: results/.cache
          key: ${{ steps.replies.outputs.cache-primary-key }}

      - name: Write the reports
        if: always() && hashFiles('results/run/plan.json') != ''
        run: |
          reenact report results/run --exit-zero --format note --out "$GITHUB_STEP_SUMMARY"
          reenact report results/run --exit-zero --out reports/junit.xml --html reports/report.html

      # Only the reports: the run folder holds logged text.
      - name: Upload the reports
        if: always() && hashFiles('reports/*') != ''
        uses: actions/upload-artifact@v4
        with:
          name: reenact-reports
          path: reports/
