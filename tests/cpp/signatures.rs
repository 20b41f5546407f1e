//! What a C++ declaration becomes.

use gpukernel::{Argument, Launch};
use gpukernel_model::{Access, Element, Kernel, Param, ParamType};
use support::{Run, cpu, llvm_tool};

use crate::{SET, kernels, names, package, run};

fn element(of: &Element) -> String {
    match of {
        Element::Scalar(scalar) => format!("{scalar:?}"),
        Element::Vector { scalar, lanes } => format!("{scalar:?}x{lanes}"),
        Element::Array { element: item, length } => format!("[{}; {length}]", element(item)),
        Element::Address => "address".to_owned(),
        Element::Struct(layout) => {
            let fields = layout.fields.iter().map(|field| {
                format!(
                    " {}@{}={}",
                    field.name.as_ref().unwrap(),
                    field.offset,
                    element(&field.element)
                )
            });
            format!(
                "{}({}/{}{})",
                layout.name.as_ref().unwrap(),
                layout.size,
                layout.align,
                fields.collect::<String>()
            )
        }
    }
}

/// Each parameter as its offset, name and type.
fn described(kernel: &Kernel) -> Vec<String> {
    let param = |param: &Param| {
        let ty = match &param.ty {
            ParamType::Value(value) => element(value),
            ParamType::Pointer { element: target, pointee } => {
                let access = if pointee.access == Access::Read { "&" } else { "&mut " };
                let restrict = if pointee.noalias { " restrict" } else { "" };
                format!("{access}{}{restrict}", target.as_ref().map_or("?".to_owned(), element))
            }
            other => format!("{other:?}"),
        };
        format!("{} {}: {ty}", param.slots[0].offset, param.name.as_deref().unwrap_or("_"))
    };
    kernel.params.iter().map(param).collect()
}

/// Where the driver expects each parameter, from lines such as `.param .align 8 .b8 name[24],`.
fn offsets_in_ptx(ptx: &str) -> Vec<u32> {
    let (mut offsets, mut end) = (Vec::new(), 0_u32);
    for line in ptx.lines().map(str::trim) {
        if line.contains(".entry") {
            end = 0;
        } else if line.starts_with(".param") {
            let words: Vec<_> = line.split([' ', '[', ']']).collect();
            let [align, size] = match words[1] {
                ".align" => [words[2], words[5]].map(|number| number.parse().unwrap()),
                scalar => [scalar[2..].parse::<u32>().unwrap() / 8; 2],
            };
            offsets.push(end.next_multiple_of(align));
            end = end.next_multiple_of(align) + size;
        }
    }
    offsets
}

#[test]
fn types_and_layouts_are_the_same_on_every_target() {
    let project = package("targets = ['sm_80', 'gfx942', 'cpu']", include_str!("signatures.cu"));
    project.gpukernel("build").succeeds().says("takes the type `__int128`").never_says("differ");

    #[rustfmt::skip]
    let expected: [&[&str]; 5] = [
        &[
            "0 flag: Bool", "1 letter: I8", "2 small: U16", "8 big: I64", "16 count: Index64",
            "24 h: F16", "26 b: Bf16", "32 d: F64", "40 mode: U8", "44 old: I32",
        ],
        &[
            "0 in: &F32", "8 out: &mut F32", "16 halves: &F16 restrict", "24 sizes: &Index64",
            "32 flags: &mut Bool", "40 untyped: &?", "48 rows: &mut address", "56 tiles: &[I32; 4]",
            "64 one: &F64", "72 _: &mut I32",
        ],
        &["0 four: F32x4", "16 three: [I32; 3]", "28 pair: F16x2", "32 pixels: &U8x4"],
        &[
            "0 odd: I8",
            "16 mixed: Mixed(64/16 tag@0=I8 on@1=Bool point@16=F64x2 data@32=address \
             grid@40=[[I16; 3]; 2] late@56=I8)",
            "80 wrapped: Wrapped(2/2 scale@0=F16)",
            "82 packed: Packed(5/1 first@0=I8 second@1=I32)",
            "88 either: Either(8/8 bytes@0=[U8; 8])",
            "96 flags: Flags(4/4 bytes@0=[U8; 4])",
            "100 empty: Empty(1/1)",
            "101 last: I8",
        ],
        &["0 wide: Unmapped(\"__int128\")", "16 handle: &mut ?"],
    ];
    for chip in ["sm_80", "gfx942", "cpu"] {
        assert_eq!(
            kernels(&project, chip).iter().map(described).collect::<Vec<_>>(),
            expected,
            "{chip}"
        );
    }

    let slots = kernels(&project, "cpu").into_iter().flat_map(|kernel| kernel.params);
    let offsets: Vec<_> = slots.map(|param| param.slots[0].offset).collect();
    assert_eq!(offsets_in_ptx(&project.read(format!("{SET}/k/sm_80.ptx"))), offsets);
    let notes = llvm_tool("llvm-readelf")
        .arg("--notes")
        .arg(project.path(SET).join("k/gfx942.hsaco"))
        .succeeds();
    let in_notes =
        notes.stdout.lines().filter_map(|line| line.split_once(".offset:")?.1.trim().parse().ok());
    assert_eq!(in_notes.collect::<Vec<u32>>(), offsets);
}

#[test]
fn values_arrive_as_they_were_sent() {
    let source = r#"
        struct __attribute__((packed)) Packed { char first; int second; };
        __global__ void show(bool no, bool yes, signed char small, Packed packed, float4 four) {
          four.x += threadIdx.x;
          printf("%d %d %d %d %d %g %g\n", no, yes, small, packed.first, packed.second, four.x, four.w);
        }"#;
    let project = package("targets = ['cpu']", source);
    project.gpukernel("build").succeeds();
    let arguments = [
        Argument::value(&false),
        Argument::value(&true),
        Argument::value(&-3_i8),
        Argument::value(&[7_u8, 0, 1, 0, 0]),
        Argument::value(&[1.0_f32, 2.0, 3.0, 4.0]),
    ];
    // Each thread changes a copy of its own.
    let expected = "0 1 -3 7 256 1 4\n0 1 -3 7 256 2 4\n0 1 -3 7 256 3 4\n";
    assert_eq!(run(&project, "show", 3, &arguments).unwrap(), expected);
}

#[test]
fn a_store_that_casts_const_away_still_happens() {
    let source = "__global__ void k(const int *__restrict__ x) { *const_cast<int *>(x) = 7; }";
    let project = package("targets = ['cpu']", source);
    project.gpukernel("build").succeeds();
    let loaded = cpu::load(&project.path(SET), "k");
    let mut x = loaded.device().zeros::<i32>(1).unwrap();
    cpu::launch(&loaded, "k", Launch::linear(1, 1), &[Argument::memory(&mut x)]).unwrap();
    assert_eq!(x.download().unwrap(), [7]);
}

#[test]
fn kernels_have_readable_names() {
    let source = r#"
        namespace ops {
          extern "C" __global__ void plain() {}
          namespace { inline namespace v2 { __global__ void hidden() {} } }
          template <class T, unsigned N> __global__ void tile(T *) {}
          template __global__ void tile<float, 4>(float *);
        }
        static __global__ void add(const float *, int) {}
        __global__ void add(double *) {}
        __global__ void alike(int *) {}
        __global__ void alike(int &) {}
        template <bool> __global__ void launched() {}
        void launch() { launched<true><<<1, 1>>>(); }"#;
    let project = package("targets = ['gfx1100', 'cpu']", source);
    project.gpukernel("build").succeeds().never_says("warning");
    let expected = [
        "plain",
        "ops::hidden",
        "ops::tile<float, 4>",
        "add(const float *, int)",
        "add(double *)",
        "_Z5alikePi",
        "_Z5alikeRi",
        "launched<true>",
    ];
    assert_eq!(names(&project, "gfx1100"), expected);
    assert_eq!(names(&project, "cpu"), expected);
    let bindings = project.read(format!("{SET}/k/bindings.rs"));
    for method in ["ops_tile_float_4", "add_const_float_int", "add_double", "launched_true"] {
        assert!(bindings.contains(&format!("fn {method}(")), "{bindings}");
    }
}

#[test]
fn attributes_reach_the_code_and_the_manifest() {
    let source =
        "template <int N> __global__ void __cluster_dims__(N, 2) __launch_bounds__(96) pairs() {}
        template __global__ void pairs<4>();
        __global__ void __maxnreg__(40) frugal() {}";
    let project = package("targets = ['sm_90']\nformats = ['ptx', 'cubin']", source);
    project.gpukernel("build").succeeds().never_says("warning");
    let bounds = &kernels(&project, "sm_90")[0].bounds;
    assert_eq!((bounds.cluster, bounds.max_threads), (Some([4, 2, 1]), Some(96)));
    let ptx = project.read(format!("{SET}/k/sm_90.ptx"));
    assert!(ptx.contains(".reqnctapercluster 4, 2, 1") && ptx.contains(".maxnreg 40"), "{ptx}");

    project.write("kernels/k.cu", "__global__ void __block_size__((32, 1, 1)) k() {}");
    project
        .gpukernel("build")
        .fails()
        .says("does not have `__block_size__`")
        .says("kernels/k.cu:1:");
}

#[test]
fn a_kernel_that_the_image_lacks_names_the_chips_that_have_it() {
    let source = "__global__ void always() {}
        #if __CUDA_ARCH__ >= 800 && __CUDACC_VER_MAJOR__ >= 11
        __global__ void ampere() {}
        #endif";
    let project = package("targets = ['sm_75', 'sm_80', 'cpu']", source);
    project.gpukernel("build").succeeds();
    assert_eq!(names(&project, "sm_75"), ["always"]);
    let loaded = cpu::load(&project.path(SET), "k");
    let error = cpu::launch(&loaded, "ampere", Launch::linear(1, 1), &[]).unwrap_err().to_string();
    assert!(error.contains("sm_80") && !error.contains("sm_75"), "{error}");
}

#[test]
fn an_overload_on_one_chip_names_the_kernel_on_all() {
    let source = "__global__ void add(float *) {}
        #ifdef __AMDGCN__\n__global__ void add(double *) {}\n#endif";
    let project = crate::package("targets = ['cpu', 'gfx942']", source);
    project.gpukernel("build").succeeds();
    assert_eq!(crate::names(&project, "cpu"), ["add(float *)"]);
}
