// Package wire speaks Kafka's requests and responses over a host's connections, as a [Server] and as a [Client].
//
// A frame is a length, a header and a body. A request's header has the API's key, the version of the body, a
// correlation id and the client's id. The response repeats only the correlation id, so both sides rely on order: a
// server answers the requests of one connection one at a time, as Kafka does. A Fetch that waits 500 ms for records
// therefore holds up a Metadata request that was sent behind it, and clients open further connections to avoid that.
//
// Every request takes the same path:
//
//  1. Its key finds a [Route] among those of the listener. An unknown key or version closes the connection, since no
//     answer could be written in a form that the client reads. ApiVersions alone is answered in version 0. On a listener
//     with SASL, so does any key but ApiVersions and SASL's own, until the client has logged in.
//  2. Its body is measured and decoded, outside the node's turns.
//  3. As a [Call], which carries its connection's [Session], it passes the steps of the listener's chain.
//  4. The route's handler ends the call, at once or in a later turn. Only then is the next request read.
package wire
