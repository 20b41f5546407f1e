//! Launches that must not compile, with what rustc says of them. `TRYBUILD=overwrite` updates that.
//!
//! `bindings.rs` is what `kernels.mlir` gives, as the embedding tests check.

#[test]
fn wrong_launches_do_not_compile() {
    trybuild::TestCases::new().compile_fail("cases/*.rs");
}
