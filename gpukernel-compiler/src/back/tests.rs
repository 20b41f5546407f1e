//! Holds every back end to the device interface.

use gpukernel_model::{Chip, Options, Target};

use crate::interface::{Function, Passed};
use crate::llvm::{LlvmContext, Place, Value};

/// Every chip, and also with the other size of subgroup where it has two.
fn targets() -> impl Iterator<Item = Target> {
    let options = |wave64| Options { wave64, ..Options::default() };
    Chip::known().flat_map(move |chip| {
        [None, Some(true)].into_iter().flat_map(move |wave64| Target::new(chip, options(wave64)))
    })
}

#[test]
fn every_back_end_defines_the_whole_interface() {
    for target in targets() {
        let (llvm, chip) = (LlvmContext::new(), target.chip());
        let prelude = llvm.parse(super::of(chip).prelude(&target).as_bytes());
        let prelude = prelude.map_err(String::from).unwrap();
        prelude.verify().unwrap();
        for function in Function::all() {
            if matches!(function, Function::Printf | Function::Math(..) | Function::GridBarrier) {
                continue;
            }
            let (mut symbol, mut wanted) = (function.symbol(), function.definition());
            if prelude.function(&symbol).is_none_or(Value::is_declaration)
                && !chip.backend().is_gpu()
            {
                symbol = super::cpu::symbol_at_site(function);
                wanted.params.insert(0, ("site", Passed::I32));
            }
            let defined = prelude.function(&symbol).filter(|it| !it.is_declaration());
            let defined = defined.unwrap_or_else(|| panic!("{chip} lacks `{symbol}`"));
            assert!(
                wanted.has_type(defined.content_type()),
                "on {chip}, `{symbol}` is no `{wanted}`"
            );
            assert!(
                wanted.waits_for.is_none() || defined.has_attribute(Place::Function, "convergent"),
                "on {chip}, `{symbol}` waits, but is not convergent"
            );

            // The cpu's functions that only call others get to those at their sites.
            let direct = defined.reachable().into_iter().filter_map(Function::of);
            let at_sites =
                direct.filter_map(|it| prelude.function(&super::cpu::symbol_at_site(it)));
            let reached =
                at_sites.chain([defined]).flat_map(Value::reachable).filter(|it| it.is_function());
            let is_fence = |step: Value<'_>| {
                step.may_synchronize()
                    && step.callee().is_none_or(|it| it.is_target_intrinsic() || it.is_inline_asm())
            };
            // On a GPU, `lanes` sees to those that exchange a value.
            let must_fence =
                wanted.orders_memory && (wanted.result.is_none() || !chip.backend().is_gpu());
            assert!(
                !must_fence || reached.flat_map(Value::instructions).any(is_fence),
                "on {chip}, `{symbol}` does not order memory"
            );
        }
    }
}
