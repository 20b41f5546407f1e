//! Theoretical occupancy: the share of a multiprocessor's subgroups that a kernel can keep resident.
//!
//! NVIDIA's rules are those of `cuda_occupancy.h`; AMD's are those of LLVM's `AMDGPUBaseInfo.cpp`.

use gpukernel_model::{AmdChip, Chip, LaunchBounds, NvidiaChip, Resources};

/// The size of block to assume for a kernel that leaves it open.
const USUAL_THREADS: u32 = 256;

const KIB: u32 = 1024;

/// The size of block that a kernel states; or the usual one, kept within its bounds.
pub(super) fn threads(bounds: &LaunchBounds) -> u32 {
    let stated = bounds.block.map(|block| block.into_iter().fold(1, u32::saturating_mul));
    let usual = USUAL_THREADS.min(bounds.max_threads.unwrap_or(u32::MAX));
    stated.unwrap_or(usual.max(bounds.min_threads.unwrap_or(0))).max(1)
}

/// The occupancy of blocks of `threads`, if the chip's limits are known.
pub(super) fn percent(chip: Chip, wave64: bool, used: Resources, threads: u32) -> Option<u32> {
    let (resident, most) = match chip {
        Chip::Nvidia(chip) => nvidia(chip, used, threads)?,
        Chip::Amd(chip) => amd(chip, wave64, used, threads)?,
        Chip::Cpu => return None,
    };
    Some((resident * 100 + most / 2) / most)
}

/// How many things of `size` fit in `room`, when each takes a multiple of `granule`.
fn fitting(room: u32, size: u32, granule: u32) -> u32 {
    room.checked_div(size.div_ceil(granule).saturating_mul(granule)).unwrap_or(u32::MAX)
}

/// The resident warps of a multiprocessor, and the most that it can have.
fn nvidia(chip: NvidiaChip, used: Resources, threads: u32) -> Option<(u32, u32)> {
    let (most_warps, most_blocks, shared_kib) = match chip.number() {
        50 | 53 | 60 | 62 => (64, 32, 64),
        52 | 61 | 70 | 72 => (64, 32, 96),
        75 => (32, 16, 64),
        80 => (64, 32, 164),
        86 | 88 => (48, 16, 100),
        87 => (48, 16, 164),
        89 | 120 | 121 => (48, 24, 100),
        90 | 100 | 103 => (64, 32, 228),
        101 | 110 => (48, 24, 228),
        _ => return None,
    };
    let partitions = if chip.number() == 60 { 2 } else { 4 };
    let (reserved, granule) = if chip.number() >= 80 { (KIB, 128) } else { (0, 256) };

    let warps = threads.div_ceil(32);
    let in_partition = fitting(64 * KIB / partitions, used.registers.saturating_mul(32), 256);
    let by_warps = in_partition.saturating_mul(partitions).min(most_warps) / warps;
    let by_shared = fitting(shared_kib * KIB, used.shared_bytes.saturating_add(reserved), granule);
    Some((by_warps.min(by_shared).min(most_blocks) * warps, most_warps))
}

/// The resident waves of a compute project, or of a work-group processor, and the most that it can have.
fn amd(chip: AmdChip, wave64: bool, used: Resources, threads: u32) -> Option<(u32, u32)> {
    const SIMDS: u32 = 4;
    let lanes = if wave64 { 64 } else { 32 };
    let has_large_file =
        matches!(chip.processor(), "gfx1100" | "gfx1101" | "gfx1151") || chip.version().0 == 12;
    // Registers are counted for waves of 64.
    let (most_waves, registers, granule, shared_kib) = match chip.version() {
        (9, 5, _) => (8, 512, 8, 160),
        (9, 0, 10) | (9, 4, _) => (8, 512, 8, 64),
        (..=9, ..) => (10, 256, 4, 64),
        (10, 1, _) => (20, 512, 4, 128),
        (12, 5, _) => return None,
        _ if has_large_file => (16, 768, 12, 128),
        _ => (16, 512, 8, 128),
    };
    let by_vector = fitting(registers * 64 / lanes, used.registers, granule * 64 / lanes);
    let by_scalar = match (chip.version().0, used.scalar_registers.unwrap_or(0)) {
        (10.., _) | (_, ..=80) => most_waves,
        (_, 81..=88) => 9,
        (_, 89..=100) => 8,
        _ => 7,
    };

    let waves = threads.div_ceil(lanes);
    let by_waves = by_vector.min(by_scalar).min(most_waves) * SIMDS / waves;
    let by_shared = fitting(shared_kib * KIB, used.shared_bytes, 1);
    let barriers = if chip.version().0 >= 10 { 32 } else { 16 };
    let by_barriers = if waves == 1 { u32::MAX } else { barriers };
    Some((by_waves.min(by_shared).min(by_barriers) * waves, most_waves * SIMDS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(chip: &str, registers: u32, shared_bytes: u32, threads: u32, expected: u32) {
        let used = Resources { registers, shared_bytes, ..Resources::default() };
        let wave64 = chip.starts_with("gfx9");
        assert_eq!(percent(chip.parse().unwrap(), wave64, used, threads), Some(expected));
    }

    #[test]
    fn each_of_nvidias_limits_can_be_the_one_that_binds() {
        check("sm_80", 32, 0, 256, 100);
        check("sm_80", 33, 0, 256, 75);
        check("sm_80", 128, 0, 256, 25);
        check("sm_80", 32, 48 * KIB, 256, 38);
        check("sm_80", 32, 0, 32, 50);
        check("sm_86", 32, 0, 1024, 67);
        check("sm_90", 255, 0, 1024, 0);
    }

    #[test]
    fn each_of_amds_limits_can_be_the_one_that_binds() {
        check("gfx942", 64, 0, 256, 100);
        check("gfx942", 128, 0, 256, 50);
        check("gfx942", 8, 32 * KIB, 256, 25);
        check("gfx906", 25, 0, 256, 90);
        check("gfx1100", 96, 0, 256, 100);
        check("gfx1100", 97, 0, 256, 75);
        check("gfx1030", 65, 0, 256, 75);
    }
}
