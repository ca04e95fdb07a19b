#!/bin/sh
# The client scenarios, one at a time: the suite's own runner starts them all at once, and one checks timing.
# docs/mcp.md says why these do not pass.
expected=" auth/basic-cimd auth/2025-03-26-oauth-metadata-backcompat auth/client-credentials-jwt \
auth/client-credentials-basic auth/cross-app-access-complete-flow "
suite=tests/peers/node_modules/.bin/conformance
passed=0 all=0 status=0
for scenario in ${*:-$($suite list --client | awk '$1 == "-" { print $2 }')}; do
  all=$((all + 1))
  if said=$($suite client --timeout 90000 --command "python -m tests.peers.conformance_client" --scenario "$scenario" 2>&1); then
    passed=$((passed + 1))
    echo "passed  $scenario"
  else
    case "$expected" in
      *" $scenario "*) echo "failed  $scenario (expected)" ;;
      *) printf 'FAILED  %s\n%s\n' "$scenario" "$said" && status=1 ;;
    esac
  fi
done
echo "$passed of $all scenarios passed."
[ "$passed" -gt 0 ] && exit $status
