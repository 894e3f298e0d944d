#!/usr/bin/env bash
# Serves two small real models with llama.cpp on loopback, for the opt-in tests:
#
#     scripts/local-models.sh start
#     REENACT_TEST_PYTHON=$PWD/target/ci-venv/bin/python \
#       cargo test -p reenact --test reenact local_model -- --ignored --nocapture
#     scripts/local-models.sh stop
#
# SmolLM2-135M-Instruct answers on port 18135 and SmolLM2-360M-Instruct on 18360. The first start
# downloads about 1.2 GB into $REENACT_LLM_DIR (default: .llm in the repository). It needs
# micromamba, python3, and the converter and chat template in ../shared/local-model.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
shared=$root/../shared/local-model
dir=${REENACT_LLM_DIR:-$root/.llm}
sizes=(135 360)

fail() {
  echo "local-models: $*" >&2
  exit 1
}

install_server() {
  [[ -x $dir/env/bin/llama-server ]] ||
    micromamba create -y -p "$dir/env" -c conda-forge 'llama.cpp=9222=cpu*'
}

install_model() {
  local size=$1
  [[ -f $dir/$size.gguf ]] && return
  python3 -m venv "$dir/venv"
  "$dir/venv/bin/pip" install --quiet huggingface_hub gguf==0.19.0
  "$dir/venv/bin/hf" download "HuggingFaceTB/SmolLM2-${size}M-Instruct" --local-dir "$dir/$size" \
    config.json tokenizer.json tokenizer_config.json model.safetensors
  # An interrupted conversion must not pass for a model.
  "$dir/venv/bin/python" "$shared/to_gguf.py" "$dir/$size" "$dir/$size.part"
  mv "$dir/$size.part" "$dir/$size.gguf"
}

# The id in a stale file may belong to another program by now.
is_running() {
  local size=$1
  [[ -f $dir/$size.pid ]] &&
    [[ $(ps -ww -o args= -p "$(<"$dir/$size.pid")") == *llama-server*"--alias smol-$size"* ]]
}

# llama-server says that it listens only once it has both the port and the model.
is_ready() {
  grep -q 'server is listening' "$dir/$1.log"
}

serve() {
  local size=$1
  is_running "$size" && return
  : >"$dir/$size.log"
  nice "$dir/env/bin/llama-server" --model "$dir/$size.gguf" --alias "smol-$size" \
    --host 127.0.0.1 --port "18$size" --ctx-size 4096 --parallel 1 --threads 1 \
    --chat-template-file "$shared/tools.jinja" </dev/null >>"$dir/$size.log" 2>&1 &
  echo $! >"$dir/$size.pid"
}

await() {
  local size=$1
  for _ in {1..120}; do
    sleep 0.5
    is_running "$size" || fail "smol-$size stopped; is port 18$size free? See $dir/$size.log"
    if is_ready "$size"; then
      echo "smol-$size is at http://127.0.0.1:18$size"
      return
    fi
  done
  fail "smol-$size is not ready after a minute; see $dir/$size.log"
}

start() {
  for file in to_gguf.py tools.jinja; do
    [[ -f $shared/$file ]] || fail "$shared/$file is missing"
  done
  mkdir -p "$dir"
  dir=$(cd "$dir" && pwd)
  install_server
  for size in "${sizes[@]}"; do install_model "$size"; done
  for size in "${sizes[@]}"; do serve "$size"; done
  for size in "${sizes[@]}"; do await "$size"; done
}

stop() {
  for size in "${sizes[@]}"; do
    if is_running "$size"; then kill "$(<"$dir/$size.pid")"; fi
    for _ in {1..150}; do
      is_running "$size" || break
      sleep 0.2
    done
    if is_running "$size"; then fail "smol-$size has not stopped; its id is in $dir/$size.pid"; fi
    rm -f "$dir/$size.pid"
  done
}

case $* in
  start) start ;;
  stop) stop ;;
  *)
    echo "usage: $0 start|stop" >&2
    exit 2
    ;;
esac
