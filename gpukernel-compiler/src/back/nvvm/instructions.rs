//! The chip and the PTX version that an instruction needs, for those that reach the PTX without
//! LLVM's checks. Whatever is missing here is still caught by ptxas, when there is a cubin to make.

use gpukernel_model::{NvidiaChip, PtxVersion, Specialization};

use Chips::{From, LateOn, Specific};

/// The chips that have an instruction.
#[derive(Clone, Copy)]
enum Chips {
    /// This one and every later one.
    From(u16),
    /// Those in this range, with the suffix `a` or `f`.
    Specific(u16, u16),
    /// As other rows say. This row is for one chip alone, which got it after the others.
    LateOn(u16),
}

/// Stands for every opcode.
const ANY: &str = "";

/// Each row is an opcode, the modifiers that it must have, and what it then needs. An instruction
/// needs all that its rows say.
#[rustfmt::skip]
const TABLE: &[(&str, &[&str], u16, Chips)] = &[
    (ANY, &["b128"], 83, From(70)),
    (ANY, &["L1::evict_first"], 74, From(70)),
    (ANY, &["L1::evict_last"], 74, From(70)),
    (ANY, &["L1::no_allocate"], 74, From(70)),
    (ANY, &["L2::64B"], 74, From(75)),
    (ANY, &["L2::128B"], 74, From(75)),
    (ANY, &["L2::256B"], 74, From(80)),
    (ANY, &["L2::cache_hint"], 74, From(80)),
    (ANY, &["L2::evict_last"], 74, From(80)),
    (ANY, &["mmio"], 82, From(70)),
    (ANY, &["shared::cta"], 78, From(50)),
    (ANY, &["xorsign"], 72, From(86)),
    (ANY, &["s16x2"], 80, From(90)),
    (ANY, &["u16x2"], 80, From(90)),
    ("abs", &["f16"], 65, From(53)),
    ("abs", &["f16x2"], 65, From(53)),
    ("activemask", &[], 62, From(50)),
    ("applypriority", &[], 74, From(80)),
    ("atom", &["noftz", "f16"], 63, From(70)),
    ("atom", &["cas", "b16"], 63, From(70)),
    ("atom", &["v2"], 81, From(90)),
    ("atom", &["v4"], 81, From(90)),
    ("barrier", &["cluster"], 78, From(90)),
    ("barrier", &["cluster", "relaxed"], 80, From(90)),
    ("bmsk", &[], 76, From(70)),
    ("clusterlaunchcontrol", &[], 86, From(100)),
    ("cp", &["async"], 70, From(80)),
    ("cp", &["async", "bulk"], 80, From(90)),
    ("createpolicy", &[], 74, From(80)),
    ("cvt", &["e4m3x2"], 78, From(89)),
    ("cvt", &["e5m2x2"], 78, From(89)),
    ("cvt", &["pack"], 65, From(72)),
    ("cvt", &["e4m3x2"], 81, LateOn(89)),
    ("cvt", &["e5m2x2"], 81, LateOn(89)),
    ("discard", &[], 74, From(80)),
    ("elect", &[], 80, From(90)),
    ("ex2", &["f16"], 70, From(75)),
    ("ex2", &["f16x2"], 70, From(75)),
    ("fence", &["cluster"], 78, From(90)),
    ("fence", &["mbarrier_init"], 80, From(90)),
    ("fence", &["proxy", "alias"], 75, From(70)),
    ("fence", &["proxy", "async"], 80, From(90)),
    ("fence", &["proxy", "tensormap::generic"], 83, From(90)),
    ("getctarank", &[], 78, From(90)),
    ("griddepcontrol", &[], 78, From(90)),
    ("isspacep", &["param"], 77, From(70)),
    ("ldmatrix", &[], 65, From(75)),
    ("lop3", &["and"], 82, From(70)),
    ("lop3", &["or"], 82, From(70)),
    ("mapa", &[], 78, From(90)),
    ("match", &[], 60, From(70)),
    ("max", &["relu"], 80, From(90)),
    ("mbarrier", &[], 70, From(80)),
    ("mbarrier", &["parity"], 71, From(80)),
    ("mbarrier", &["try_wait"], 78, From(90)),
    ("mbarrier", &["expect_tx"], 80, From(90)),
    ("mbarrier", &["complete_tx"], 80, From(90)),
    ("min", &["relu"], 80, From(90)),
    ("mma", &[], 64, From(70)),
    ("mma", &["m16n8k8"], 65, From(75)),
    ("mma", &["m16n8k16"], 70, From(80)),
    ("mma", &["m16n8k32"], 70, From(80)),
    ("mma", &["sp"], 71, From(80)),
    ("mma", &["sp::ordered_metadata"], 85, From(80)),
    ("mma", &["e4m3"], 84, From(89)),
    ("mma", &["e5m2"], 84, From(89)),
    ("mma", &["m8n8k16"], 65, From(75)),
    ("movmatrix", &[], 78, From(75)),
    ("multimem", &[], 81, From(90)),
    ("nanosleep", &[], 63, From(70)),
    ("prefetch", &["tensormap"], 80, From(90)),
    ("red", &["async"], 81, From(90)),
    ("red", &["v2"], 81, From(90)),
    ("red", &["v4"], 81, From(90)),
    ("redux", &[], 70, From(80)),
    ("setmaxnreg", &[], 80, Specific(90, 129)),
    ("st", &["async"], 81, From(90)),
    ("st", &["bulk"], 86, From(100)),
    ("stmatrix", &[], 78, From(90)),
    ("szext", &[], 76, From(70)),
    ("tanh", &[], 70, From(75)),
    ("tcgen05", &[], 86, Specific(100, 119)),
    ("tensormap", &["replace"], 83, Specific(90, 129)),
    ("wgmma", &[], 80, Specific(90, 90)),
    ("wgmma", &["sp"], 82, Specific(90, 90)),
];

/// What one instruction needs.
pub(super) struct Requirement {
    pub(super) ptx: PtxVersion,
    chips: Chips,
}

impl Requirement {
    pub(super) fn allows(&self, chip: NvidiaChip) -> bool {
        match self.chips {
            From(first) | LateOn(first) => chip.number() >= first,
            Specific(first, last) => {
                (first..=last).contains(&chip.number())
                    && chip.specialization() != Specialization::Portable
            }
        }
    }

    /// The chips that have it, in words.
    pub(super) fn chips(&self) -> String {
        match self.chips {
            From(first) | LateOn(first) => format!("sm_{first} or later"),
            Specific(first, last) if first == last => format!("sm_{first}a"),
            Specific(first, _) => format!("a chip with the suffix `a` or `f`, such as sm_{first}a"),
        }
    }
}

/// Each requirement of the instructions in `ptx`, with the instruction and its line from 0.
pub(super) fn requirements(
    ptx: &str,
    chip: NvidiaChip,
) -> impl Iterator<Item = (usize, &str, Requirement)> {
    let instructions = ptx.lines().enumerate().flat_map(|(number, line)| {
        let code = line.split("//").next().unwrap_or_default();
        code.split([';', '{']).filter_map(move |statement| {
            // A statement may start with a label and a predicate.
            let mut words = statement.split_whitespace();
            Some((number, words.find(|word| !word.starts_with('@') && !word.ends_with(':'))?))
        })
    });
    instructions.flat_map(move |(line, instruction)| {
        let opcode = instruction.split('.').next().unwrap_or_default();
        let has = move |modifier: &&str| instruction.split('.').any(|part| part == *modifier);
        // An instruction has a dot, where a function of the same name has none.
        let rows = TABLE
            .iter()
            .filter(move |row| {
                [opcode, ANY].contains(&row.0) && opcode != instruction && row.1.iter().all(has)
            })
            .filter(move |row| !matches!(row.3, LateOn(late) if late != chip.number()));
        rows.map(move |&(_, _, ptx, chips)| {
            (line, instruction, Requirement { ptx: PtxVersion(ptx), chips })
        })
    })
}
