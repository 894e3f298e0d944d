#!/usr/bin/env bash
# Installs Reenact outside the checkout in the ways that users get it: as a wheel that pip builds from
# a git URL, and from the packaged crates. It runs `init` and `run` with each. Both are of the last commit.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
touch "$work/began"

# A later build must not take what is built here, from other sources, for its own.
clean_up() {
  find "$root/target/debug/.fingerprint" -maxdepth 1 -name 'reenact*' -newer "$work/began" -exec rm -rf {} + || true
  rm -rf "$work"
}
trap clean_up EXIT
cd "$work"
git clone --quiet "$root" source

# The dependencies take the tests' profile and their one extra feature, so as not to be compiled again.
export CARGO_BUILD_BUILD_DIR=$root/target CARGO_TARGET_DIR=$work/target
sed -n '/^\[profile\.dev\]/,$p' source/Cargo.toml | sed -E 's/^(reenact-.*) = [12]$/\1 = 0/' > profile.toml
install=(cargo install --quiet --debug --locked --features tokio/test-util --config "$work/profile.toml")

try() {
  local reenact=$work/$1/bin/reenact
  mkdir "$1/user"
  (
    cd "$1/user"
    env -i "$reenact" init example >/dev/null
    env -i "$reenact" run example/experiment.toml --json > summary.json
    grep -q '"complete":true,"valid":true' summary.json
  )
  echo "installed from $1: init and run work"
}

python3 -m venv wheel
pip=(wheel/bin/pip --quiet --disable-pip-version-check)
MATURIN_PEP517_ARGS="--profile dev --features tokio/test-util --config $work/profile.toml" \
  "${pip[@]}" wheel --no-cache-dir --wheel-dir dist "git+file://$root"
# With no PATH there is no compiler, so the wheel must hold the program.
env -i "${pip[@]}" install --no-index dist/reenact-*.whl
try wheel

(cd source && CARGO_BUILD_BUILD_DIR=$work/target cargo package --quiet --workspace --exclude reenact-simulation --locked --no-verify)
rm -rf source
mkdir unpacked
echo '[patch.crates-io]' > patches.toml
for crate in target/package/*.crate; do
  tar -xzf "$crate" -C unpacked
  folder=$(basename "$crate" .crate)
  case ${folder%-*} in
    reenact) command=$work/unpacked/$folder ;;
    *) echo "${folder%-*} = { path = '$work/unpacked/$folder' }" >> patches.toml ;;
  esac
done
# The packaged lock file expects its siblings on crates.io. This points it at the unpacked ones.
cargo tree --quiet --config patches.toml --manifest-path "$command/Cargo.toml" >/dev/null
"${install[@]}" --root crates --config "$work/patches.toml" --path "$command"
try crates
