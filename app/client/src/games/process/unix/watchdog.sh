# Asks a game to stop once Partyline has gone without doing so, and kills it if it takes too long.
#
# Each line of input says whether Partyline has asked already, and which groups and processes the game
# has. The input ends when Partyline does. The output is the game's own input.
#
# It keeps the game's log open, by which the next Partyline knows to wait.
exec 3>&2 2>/dev/null
signal=$1 seconds=$2 text=$3 signal_after=$4
was_asked=yes targets=
while read -r state now; do was_asked=$state targets=$now; done

# Some games take one line from each read, and leave the rest until more comes.
[ "$was_asked" = yes ] || printf %s "$text" | while IFS= read -r line; do printf '%s\n' "$line"; sleep 1; done
waited=0
while [ -n "$targets" ]; do
    left=
    for target in $targets; do
        if [ "$waited" -ge "$seconds" ]; then
            kill -s KILL -- "$target"
        elif [ "$was_asked" = no ] && [ "$waited" = "$signal_after" ]; then
            kill -s "$signal" -- "$target" && left="$left $target"
        else
            kill -s 0 -- "$target" && left="$left $target"
        fi
    done

    # An id that has gone is forgotten, since another program may get it.
    targets=$left
    waited=$((waited + 1))
    [ -z "$targets" ] || sleep 1
done
