#!/bin/sh
# Starts broker $BROKERLAB_ID of the cluster in $CLUSTER, and returns at once, as a service manager would.
cd "$CLUSTER" || exit
"$BROKERLAB" serve "$BROKERLAB_ID.properties" >>"$BROKERLAB_ID.log" 2>&1 &
echo $! >"$BROKERLAB_ID.pid"
