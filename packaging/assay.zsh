#compdef assay
# zsh completion for assay. It reads the commands and options from --help.

local -a choices
local dashes=${words[(i)--]}
if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
elif ((CURRENT == 2)); then
    choices=(${(f)"$($words[1] --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) */\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p')"})
    _describe option choices
else
    _files
fi
