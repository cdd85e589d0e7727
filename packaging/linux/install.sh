#!/bin/sh
# Installs Partyline for this user alone, or with --uninstall removes it. Saves and settings are left alone.
set -eu
here=$(dirname "$(readlink -f "$0")")
home=$HOME/.local/lib/partyline
share=${XDG_DATA_HOME:-$HOME/.local/share}
link=$HOME/.local/bin/partyline
handlers=${XDG_CONFIG_HOME:-$HOME/.config}/mimeapps.list

shared_files() { (cd "$here/share" && find . -type f); }
refresh_desktop() { update-desktop-database -q "$share/applications" 2>/dev/null || true; }

# What `xdg-mime default` does, which not every system has.
name_the_handler() {
    mkdir -p "$(dirname "$handlers")" && touch "$handlers" || return
    grep -q '^\[Default Applications\]' "$handlers" || printf '\n[Default Applications]\n' >>"$handlers"
    sed -i --follow-symlinks -e '\|^x-scheme-handler/partyline=|d' \
        -e '/^\[Default Applications\]/a x-scheme-handler/partyline=partyline.desktop' "$handlers"
}

case ${1:-} in
"") ;;
--uninstall)
    if [ ! -e "$home" ] && [ ! -e "$share/applications/partyline.desktop" ]; then
        echo "Partyline is not installed in $home."
        exit
    fi
    shared_files | while read -r file; do rm -f "$share/$file"; done
    [ "$(readlink "$link")" != "$home/start" ] || rm "$link"
    rm -rf "$home"
    sed -i --follow-symlinks '\|^x-scheme-handler/partyline=partyline.desktop|d' "$handlers" 2>/dev/null || true
    refresh_desktop
    echo "Partyline is removed. Your saves and settings are still in $share/partyline."
    exit
    ;;
*)
    echo "usage: $0 [--uninstall]" >&2
    exit 2
    ;;
esac

if [ "$here" != "$(readlink -f "$home" || true)" ]; then
    # A whole copy comes first, so a full disk leaves the old version working.
    rm -rf "$home.new"
    mkdir -p "$home.new"
    cp -R "$here/." "$home.new"
    rm -rf "$home"
    mv "$home.new" "$home"
fi
mkdir -p "$share" "$(dirname "$link")"
cp -R "$home/share/." "$share"
ln -sf "$home/start" "$link"

# A desktop does not look in ~/.local/bin. The escapes are those of the desktop entry format.
program=$home/start
case $program in
*[!A-Za-z0-9/._-]*) program=\"$(printf %s "$program" | sed -e 's/\\/\\\\\\\\/g' -e 's/["`$]/\\\\&/g' -e 's/%/%%/g')\" ;;
esac
{
    grep -v '^Exec=' "$home/share/applications/partyline.desktop"
    printf 'Exec=%s %%u\n' "$program"
} >"$share/applications/partyline.desktop"
refresh_desktop
name_the_handler || echo "$handlers could not be written, so partyline:// links will not open Partyline." >&2

echo "Partyline is installed in $home, and is in your applications menu."
echo "To add it to Steam: Games > Add a Non-Steam Game to My Library > Partyline."
