# bash completion for jetwatt, from `jetwatt --help-bash`.
_jetwatt() {
  # Each command's options, its operands, and the values of each option. Before a command, its name is empty.
  local -A words=(
    # BEGIN EXAMPLE: jetwatt writes its own commands here.
    [":operands"]="soak"
    ["soak:options"]="--help --device"
    ["soak:--device"]="cuda cpu"
    # END EXAMPLE
  )
  local command="" word wanted=operands typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -- ]] || return 0
    [[ -n $command || " ${words[":operands"]} " != *" $word "* ]] || command=$word
  done
  [[ $typed != -* ]] || wanted=options
  [[ $previous != -* || -z ${words["$command:$previous"]+known} ]] || wanted=$previous
  mapfile -t COMPREPLY < <(compgen -W "${words["$command:$wanted"]-}" -- "$typed")
}
complete -o default -F _jetwatt jetwatt
