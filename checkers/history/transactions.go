package history

// What transactional producers record. A transaction is named by its Client, Incarnation and Transaction, which the
// invokes of its sends, of its OpCommit and of its OpEnd carry. One whose commit was never asked for has aborted.

// OpEnd is one EndTxn request, and each retry is an operation of its own. Its invoke has Transaction, Abort and
// BumpsEpoch. A Fail means that this request certainly had no effect, and an Unknown that it may have one, even later.
const OpEnd Op = "end-transaction"

// Producer is a producer id and an epoch, as a coordinator gave them.
type Producer struct {
	ID    int64 `json:"id"`
	Epoch int16 `json:"epoch"`
}
