//! Tests of the command and the build script, as their users meet them.
