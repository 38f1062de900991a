# shellcheck shell=bash
# Read by bash-completion. The program writes the script, so that it has every option.
eval "$(modelc completion)"
