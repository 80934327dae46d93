# Lets a shell script put events on the bus of mishkan-watch. Source it from any POSIX shell.
#
#   bus_emit SESSION TYPE [TOOL [OUTCOME [PAYLOAD_JSON [AGENT [SUBAGENT_ID]]]]]
#   printf '%s' "$hook_payload" | bus_emit_hook TYPE [OUTCOME [PAYLOAD_JSON]]
#
# An empty argument is left out. Both print nothing on stdout and return 0 whatever happens, because
# Claude Code acts on a hook's output and exit code. MISHKAN_EMIT names the program if it is not on PATH.

bus_emit() {
  "${MISHKAN_EMIT:-mishkan-emit}" ${1:+"--session=$1"} ${3:+"--tool=$3"} ${4:+"--outcome=$4"} \
    ${5:+"--payload=$5"} ${6:+"--agent=$6"} ${7:+"--subagent-id=$7"} -- "${2-}" </dev/null >/dev/null || :
}

bus_emit_hook() {
  "${MISHKAN_EMIT:-mishkan-emit}" --from-hook ${2:+"--outcome=$2"} ${3:+"--payload=$3"} -- "${1-}" >/dev/null || :
}
