#!/bin/sh
# Reads the orders once for each RUN_ID, however often it is called. It exits 0 only when that run is whole.
# Its arguments, such as --aws, go to both commands.
set -eu

weir run orders --id "$RUN_ID" --detach "$@"
weir wait "$RUN_ID" orders "$@"
