//! What the examples, tests and benchmarks of kernscope share.
