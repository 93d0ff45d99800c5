# shellcheck shell=bash disable=SC2154  # test/guest puts the variables in front of this text.
# Runs in the guest, as root: applies the settings, and runs the command as the ordinary user.

for setting in "${sysctls[@]}"; do
  name=${setting%%=*}
  echo "${setting#*=}" >"/proc/sys/${name//.//}" || exit
done
cd "$folder" || exit
# As on a cluster. The default before Linux 5.16, 64 KiB, has no room for a perf event's buffer.
ulimit -l unlimited

# Pipes, because a command that opened /dev/stdout again would truncate a file.
mkfifo -m 666 /run/out /run/err
cat /run/out >>/run/job/out &
cat /run/err >>/run/job/err &
setpriv --reuid "$user" --regid "$group" --clear-groups \
  env -i HOME=/tmp LANG=C.UTF-8 "${environment[@]}" "${command[@]}" </dev/null >/run/out 2>/run/err
echo $? >/run/job/status

# A daemon that the command left behind may hold the pipes open for ever.
for _ in {1..60}; do
  [[ -n $(jobs -r) ]] || break
  sleep 0.05
done
