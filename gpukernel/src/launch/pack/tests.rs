//! Parameters are written as JSON, as a manifest has them, and memory is only an address.

use serde_json::{Value, json};

use super::*;
use crate::{DeviceKind, RawSlice, Readable};

const BASE: u64 = 0x1000;

fn floats(len: usize) -> RawSlice<'static, f32> {
    RawSlice::from_address(BASE, len)
}

/// A kernel whose parameters have these types and roles, in slots of 8 bytes.
fn kernel(params: &[(Value, Value)]) -> Kernel {
    let mut offsets = (0..).step_by(8);
    let params = params.iter().map(|(ty, roles)| {
        let roles: Vec<Role> = serde_json::from_value(roles.clone()).unwrap();
        let slots = roles.into_iter().zip(&mut offsets);
        let slots = slots.map(|(role, offset)| Slot { role, offset, size: 8 }).collect();
        Param { name: None, ty: serde_json::from_value(ty.clone()).unwrap(), slots }
    });
    Kernel { name: "k".into(), params: params.collect(), index_bits: 64, ..Kernel::default() }
}

fn memref(shape: Value, layout: Value) -> Kernel {
    let rank = shape.as_array().unwrap().len();
    let sizes = (0..rank).map(|dimension| json!({"size": dimension}));
    let strides = (0..rank).map(|dimension| json!({"stride": dimension}));
    let roles = [json!("pointer"), json!("offset")].into_iter().chain(sizes).chain(strides);
    let ty = json!({"element": {"scalar": "f32"}, "shape": shape, "layout": layout, "pointee": {}});
    kernel(&[(json!({"memref": ty}), roles.collect())])
}

fn rows(shape: Value) -> Kernel {
    memref(shape, json!("contiguous"))
}

fn strided(shape: Value, offset: Value, strides: Value) -> Kernel {
    memref(shape, json!({"strided": {"offset": offset, "strides": strides}}))
}

fn pointer(pointee: Value) -> (Value, Value) {
    (json!({"pointer": {"element": {"scalar": "f32"}, "pointee": pointee}}), json!(["pointer"]))
}

fn value(element: Value) -> Kernel {
    kernel(&[(json!({"value": element}), json!(["value"]))])
}

fn packed(kernel: &Kernel, arguments: &[Argument]) -> Result<Vec<i64>> {
    let mut block = vec![0; kernel.param_bytes() as usize];
    pack(kernel, arguments, Space { kind: DeviceKind::Cpu, id: 0 }, &mut block)?;
    Ok(block.as_chunks().0.iter().map(|word| i64::from_le_bytes(*word)).collect())
}

#[track_caller]
fn passes(kernel: &Kernel, memory: impl Readable, expected: &[i64]) {
    assert_eq!(packed(kernel, &[Argument::memory(memory)]).unwrap(), expected);
}

#[track_caller]
fn fails(kernel: &Kernel, arguments: &[Argument], expected: &str) {
    let message = packed(kernel, arguments).unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

#[track_caller]
fn refuses(kernel: &Kernel, memory: impl Readable, expected: &str) {
    fails(kernel, &[Argument::memory(memory)], expected);
}

#[test]
fn shapes_must_agree_with_the_type_and_fit_the_memory() {
    let (open, fixed) = (rows(json!([null, 4])), rows(json!([3, 4])));
    passes(&rows(json!([null])), floats(7), &[0x1000, 0, 7, 1]);
    passes(&rows(json!([])), floats(1), &[0x1000, 0]);
    passes(&open, floats(12).shaped([3, 4]), &[0x1000, 0, 3, 4, 4, 1]);
    passes(&open, floats(0).shaped([0, 4]), &[0x1000, 0, 0, 4, 4, 1]);
    passes(&fixed, floats(20).slice(2..), &[0x1008, 0, 3, 4, 4, 1]);
    refuses(&rows(json!([])), floats(0), "has 0 elements, and the shape [] needs 1");
    refuses(&fixed, floats(11), "has 11 elements, and the shape [3, 4] needs 12");
    refuses(&open, floats(12), "has no shape, where the kernel takes [?, 4]");
    refuses(
        &open,
        floats(12).shaped([4, 3]),
        "has the shape [4, 3], where the kernel takes [?, 4]",
    );
    refuses(&open, floats(12).shaped([12]), "has the shape [12]");
    refuses(&open, floats(12).shaped([usize::MAX, 4]), "has 12 elements");
    refuses(&fixed, floats(12).slice(1..13).slice(..), "is the range 1..13 of 12 elements");
}

#[test]
fn strides_and_offsets_go_where_the_type_leaves_room() {
    let open = strided(json!([null, null]), json!(null), json!([null, null]));
    passes(&open, floats(12).strided(1, [2, 3], [1, 4]), &[0x1000, 1, 2, 3, 1, 4]);
    passes(&open, floats(12).strided(8, [3, 4], [-4, 1]), &[0x1000, 8, 3, 4, -4, 1]);
    refuses(&open, floats(12).strided(7, [3, 4], [-4, 1]), "reaches element -1");
    refuses(&open, floats(12).strided(1, [3, 4], [4, 1]), "needs 13");

    let fixed = strided(json!([2, 2]), json!(2), json!([8, 1]));
    passes(&fixed, floats(12), &[0x1000, 2, 2, 2, 8, 1]);
    passes(&fixed, floats(13).strided(3, [2, 2], [8, 1]), &[0x1004, 2, 2, 2, 8, 1]);
    refuses(&fixed, floats(11), "needs 12");
    refuses(&fixed, floats(12).strided(0, [2, 2], [8, 1]), "the kernel adds an offset of 2");
    refuses(&fixed, floats(12).shaped([2, 2]), "strides [2, 1], where the kernel takes [8, 1]");

    let dense = rows(json!([null, null]));
    passes(&dense, floats(12).strided(4, [1, 4], [99, 1]), &[0x1010, 0, 1, 4, 4, 1]);
    refuses(&dense, floats(12).strided(0, [2, 2], [4, 1]), "where the kernel takes [2, 1]");
    refuses(&strided(json!([null]), json!(0), json!([2])), floats(8), "has the strides [1]");
}

#[test]
fn narrow_indices_must_hold_every_offset() {
    let narrow = |kernel| Kernel { index_bits: 32, ..kernel };
    let matrix = narrow(rows(json!([null, null])));
    refuses(&matrix, floats(1 << 32).shaped([1 << 16, 1 << 16]), "overflows 32 bits");
    refuses(&narrow(rows(json!([null]))), floats(1 << 31), "the index 2147483648");
    let index = value(json!({"scalar": "index32"}));
    assert_eq!(packed(&index, &[Argument::value(&7_usize)]).unwrap(), [7]);
    fails(&index, &[Argument::value(&(1_usize << 31))], "overflows the kernel's 32-bit indices");
}

#[test]
fn pointers_keep_what_the_kernel_declares() {
    let of = |pointee| kernel(&[pointer(pointee)]);
    let null = RawSlice::<f32>::null();
    passes(&of(json!({"dereferenceable_or_null": 16})), null, &[0]);
    passes(&of(json!({"dereferenceable": 16, "align": 16})), floats(8).slice(4..), &[0x1010]);
    refuses(&of(json!({"nonnull": true})), null, "is null");
    refuses(&of(json!({"dereferenceable": 16})), null, "is null");
    refuses(&of(json!({"dereferenceable": 16})), floats(3), "has 12 bytes");
    refuses(&of(json!({"dereferenceable_or_null": 16})), floats(3), "has 12 bytes");
    refuses(&of(json!({"align": 16})), floats(8).slice(1..), "assumes a multiple of 16");
    refuses(&of(json!({})), RawSlice::<f32>::from_address(BASE + 1, 1), "a multiple of 4");
    refuses(&of(json!({})), floats(8).strided(0, [4], [2]), "a pointer cannot carry");
    let shared = &floats(8);
    refuses(&of(json!({})), shared, "is read-only");
    refuses(&of(json!({})), RawSlice::<i32>::null(), "`i32`, where the kernel takes `f32`");
}

#[test]
fn noalias_forbids_only_a_written_overlap() {
    let (read, noalias) = (json!({"access": "read", "noalias": true}), json!({"noalias": true}));
    let two =
        |first: &Value, second: &Value| kernel(&[pointer(first.clone()), pointer(second.clone())]);
    let same = [Argument::memory(floats(8)), Argument::memory(floats(8).slice(7..))];
    let (low, high) = floats(8).split_at(4);
    fails(&two(&read, &json!({})), &same, "argument `arg1` overlaps `arg0`");
    assert!(packed(&two(&read, &read), &same).is_ok());
    assert!(packed(&two(&json!({}), &json!({})), &same).is_ok());
    assert!(packed(&two(&noalias, &noalias), &[low, high].map(Argument::memory)).is_ok());
}

#[test]
fn values_are_checked_and_lose_their_padding() {
    let field = |offset, scalar| json!({"offset": offset, "element": {"scalar": scalar}});
    let fields = [field(0, "u8"), field(4, "i32")];
    let pair = value(json!({"struct": {"size": 8, "align": 4, "fields": fields}}));
    assert_eq!(
        packed(&pair, &[Argument::value(&[0xAA_u8; 8])]).unwrap(),
        [0xAAAA_AAAA_0000_00AA_u64 as i64]
    );
    assert_eq!(packed(&pair, &[Argument::bytes(&[1, 0, 0, 0, 0, 0, 0, 0])]).unwrap(), [1]);
    fails(&pair, &[Argument::value(&1_u32)], "of 4 bytes, where the kernel takes one of 8");
    fails(&pair, &[Argument::bytes(&[0; 7])], "has 7 bytes");
    fails(&pair, &[Argument::memory(floats(1))], "is memory");
    fails(&pair, &[], "it takes 1 arguments, not 0");
}
