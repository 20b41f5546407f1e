//! Checks a launch against what the kernel's code assumes and what the device allows.

use gpukernel_model::{Kernel, LaunchBounds};

use crate::Launch;

/// What a device allows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    pub(crate) block_threads: u32,
    /// The most threads in a block of the kernel at hand, given the registers that it uses.
    pub(crate) kernel_threads: Option<u32>,
    /// The most threads of the whole grid along one axis.
    pub(crate) axis_threads: u64,
    /// Static and dynamic together.
    pub(crate) shared_bytes: u32,
    /// 1 on a device without clusters.
    pub(crate) cluster_blocks: u32,
}

/// A launch that passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub(crate) grid: [u32; 3],
    pub(crate) block: [u32; 3],
    /// `None` where each block is alone.
    pub(crate) cluster: Option<[u32; 3]>,
    pub(crate) dynamic_shared_bytes: u32,
    pub(crate) is_cooperative: bool,
}

macro_rules! require {
    ($condition:expr, $($reason:tt)*) => {
        if !$condition {
            return Err(format!($($reason)*));
        }
    };
}

pub(crate) fn check(launch: &Launch, kernel: &Kernel, limits: &Limits) -> Result<Geometry, String> {
    let block = sizes("block", launch.block, limits.block)?;
    check_block(block, &kernel.bounds, limits)?;
    let grid = sizes("grid", launch.grid, limits.grid)?;
    let cluster = cluster(launch, &kernel.bounds, limits)?;
    check_grid(grid, block, cluster, kernel, limits)?;
    let dynamic_shared_bytes = dynamic_shared_bytes(launch, kernel, limits)?;
    let cluster = Some(cluster).filter(|&cluster| cluster != [1; 3]);
    let is_cooperative = launch.is_cooperative;
    require!(
        is_cooperative || !kernel.bounds.is_cooperative,
        "its blocks wait for each other, so it needs `Launch::cooperative`"
    );
    require!(!is_cooperative || cluster.is_none(), "a cooperative launch cannot have clusters");
    Ok(Geometry { grid, block, cluster, dynamic_shared_bytes, is_cooperative })
}

fn sizes(what: &str, given: [i128; 3], most: [u32; 3]) -> Result<[u32; 3], String> {
    require!(given.iter().all(|&size| size > 0), "the {what} {given:?} has a size below 1");
    require!(within(given, most), "the {what} {given:?} exceeds the device's limit of {most:?}");
    Ok(given.map(|size| size as u32))
}

fn within(sizes: [impl Into<i128>; 3], most: [u32; 3]) -> bool {
    sizes.into_iter().zip(most).all(|(size, most)| size.into() <= most.into())
}

pub(crate) fn volume(sizes: [u32; 3]) -> u128 {
    sizes.into_iter().map(u128::from).product()
}

fn check_block(block: [u32; 3], bounds: &LaunchBounds, limits: &Limits) -> Result<(), String> {
    if let Some(only) = bounds.block {
        require!(block == only, "it was compiled for blocks of {only:?}, not {block:?}");
    }
    if let Some(most) = bounds.max_block {
        require!(within(block, most), "it was compiled for blocks up to {most:?}, not {block:?}");
    }
    let threads = volume(block);
    for (most, whose) in [
        (bounds.max_threads, "it was compiled for"),
        (Some(limits.block_threads), "the device allows"),
        (limits.kernel_threads, "the registers that it uses allow"),
    ] {
        let most = most.map_or(u128::MAX, u128::from);
        require!(threads <= most, "{whose} at most {most} threads in a block, not {threads}");
    }
    let least = bounds.min_threads.map_or(0, u128::from);
    require!(
        threads >= least,
        "it was compiled for at least {least} threads in a block, not {threads}"
    );
    Ok(())
}

fn cluster(launch: &Launch, bounds: &LaunchBounds, limits: &Limits) -> Result<[u32; 3], String> {
    let given = launch.cluster.map(|size| sizes("cluster", size, [u32::MAX; 3])).transpose()?;
    if let (Some(given), Some(only)) = (given, bounds.cluster) {
        require!(given == only, "it was compiled for clusters of {only:?}, not {given:?}");
    }
    let cluster = given.or(bounds.cluster).unwrap_or([1; 3]);
    let blocks = volume(cluster);
    require!(blocks == 1 || limits.cluster_blocks > 1, "the device has no clusters");
    for (most, whose) in [
        (bounds.max_cluster_blocks, "it was compiled for"),
        (Some(limits.cluster_blocks), "the device allows"),
    ] {
        let most = most.map_or(u128::MAX, u128::from);
        require!(blocks <= most, "{whose} at most {most} blocks in a cluster, not {blocks}");
    }
    Ok(cluster)
}

fn check_grid(
    mut grid: [u32; 3],
    block: [u32; 3],
    cluster: [u32; 3],
    kernel: &Kernel,
    limits: &Limits,
) -> Result<(), String> {
    if kernel.bounds.blocks_are_clusters {
        let blocks = [0, 1, 2].map(|axis| i128::from(grid[axis]) * i128::from(cluster[axis]));
        grid = sizes("grid of blocks", blocks, limits.grid)?;
    }
    if let Some(only) = kernel.bounds.grid {
        require!(grid == only, "it was compiled for a grid of {only:?}, not {grid:?}");
    }
    if let Some(most) = kernel.bounds.max_grid {
        require!(within(grid, most), "it was compiled for grids up to {most:?}, not {grid:?}");
    }
    // Rust kernels count on a number for each thread.
    require!(
        volume(grid) * volume(block) < 1 << 63,
        "the grid {grid:?} has more threads than can be counted"
    );
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        require!(
            cluster[axis] == 1 || grid[axis].is_multiple_of(cluster[axis]),
            "the grid {grid:?} does not divide into clusters of {cluster:?}"
        );
        let (threads, most) = (u64::from(grid[axis]) * u64::from(block[axis]), limits.axis_threads);
        require!(
            kernel.index_bits > 32 || threads <= i32::MAX as u64,
            "{threads} threads along {name} overflow its 32-bit indices; set `index-bits = 64`"
        );
        require!(
            threads <= most,
            "the device allows at most {most} threads along {name}, not {threads}"
        );
    }
    Ok(())
}

fn dynamic_shared_bytes(launch: &Launch, kernel: &Kernel, limits: &Limits) -> Result<u32, String> {
    let least = kernel.bounds.min_dynamic_shared_bytes.unwrap_or(0).into();
    let dynamic = launch.shared_bytes.unwrap_or(least);
    require!(dynamic >= least, "it needs {least} bytes of dynamic shared memory, not {dynamic}");
    let (fixed, most) = (kernel.shared_bytes, limits.shared_bytes);
    require!(
        dynamic <= i128::from(most) - i128::from(fixed),
        "{fixed} static and {dynamic} dynamic bytes of shared memory exceed the device's {most}"
    );
    Ok(dynamic as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        grid: [i32::MAX as u32, 65535, 65535],
        block: [1024, 1024, 64],
        block_threads: 1024,
        kernel_threads: Some(768),
        axis_threads: u32::MAX as u64,
        shared_bytes: 100_000,
        cluster_blocks: 16,
    };

    fn kernel(bounds: &str) -> Kernel {
        let bounds = serde_json::from_str(bounds).unwrap();
        Kernel { bounds, index_bits: 64, shared_bytes: 1000, ..Kernel::default() }
    }

    #[track_caller]
    fn refused(bounds: &str, launch: Launch, expected: &str) {
        let reason = check(&launch, &kernel(bounds), &LIMITS).unwrap_err();
        assert!(reason.contains(expected), "{reason}");
    }

    #[test]
    fn a_linear_launch_rounds_up() {
        for (threads, blocks) in [(1, 1), (256, 1), (257, 2)] {
            let geometry = check(&Launch::linear(threads, 256), &kernel("{}"), &LIMITS).unwrap();
            assert_eq!((geometry.grid, geometry.block), ([blocks, 1, 1], [256, 1, 1]));
        }
        assert!(Launch::linear(0, 256).is_empty());
    }

    #[test]
    fn the_device_has_limits() {
        refused("{}", Launch::linear(5, 0), "the block [0, 1, 1] has a size below 1");
        refused("{}", Launch::linear(-5, 8), "the grid [-5, 1, 1] has a size below 1");
        refused("{}", Launch::linear(u128::MAX, 8), "exceeds the device's limit");
        refused("{}", Launch::new([1, 65536, 1], [1; 3]), "exceeds the device's limit");
        refused("{}", Launch::new([1; 3], [1, 1, 65]), "exceeds the device's limit");
        refused("{}", Launch::new([1; 3], [64, 32, 1]), "the device allows at most 1024 threads");
        refused("{}", Launch::linear(1, 1024), "registers that it uses allow at most 768");
        refused("{}", Launch::linear(1_u64 << 32, 256), "4294967295 threads along x");
        refused("{}", Launch::linear(1, 1).shared_bytes(99_001), "1000 static and 99001 dynamic");
        refused("{}", Launch::linear(32, 1).cluster([32, 1, 1]), "at most 16 blocks in a cluster");
        let plain = Limits { cluster_blocks: 1, ..LIMITS };
        let clustered = Launch::linear(2, 1).cluster([2, 1, 1]);
        assert_eq!(
            check(&clustered, &kernel("{}"), &plain).unwrap_err(),
            "the device has no clusters"
        );
    }

    #[test]
    fn each_bound_of_the_kernel_is_kept() {
        let launch = Launch::linear(256, 64);
        refused(r#"{"block": [32, 2, 1]}"#, launch, "blocks of [32, 2, 1], not [64, 1, 1]");
        refused(r#"{"grid": [8, 1, 1]}"#, launch, "a grid of [8, 1, 1], not [4, 1, 1]");
        refused(r#"{"max_threads": 63}"#, launch, "at most 63 threads in a block, not 64");
        refused(r#"{"min_threads": 65}"#, launch, "at least 65 threads");
        refused(r#"{"max_block": [32, 9, 9]}"#, launch, "blocks up to [32, 9, 9]");
        refused(r#"{"max_grid": [3, 9, 9]}"#, launch, "grids up to [3, 9, 9]");
        refused(r#"{"cluster": [3, 1, 1]}"#, launch, "does not divide into clusters of [3, 1, 1]");
        refused(
            r#"{"cluster": [2, 1, 1]}"#,
            launch.cluster([4, 1, 1]),
            "clusters of [2, 1, 1], not",
        );
        refused(r#"{"max_cluster_blocks": 2}"#, launch.cluster([4, 1, 1]), "at most 2 blocks");
        refused(r#"{"min_dynamic_shared_bytes": 64}"#, launch.shared_bytes(8), "needs 64 bytes");
    }

    #[test]
    fn what_the_kernel_states_is_the_default() {
        let bounds = r#"{"cluster": [2, 1, 1], "min_dynamic_shared_bytes": 64,
                         "blocks_are_clusters": true, "grid": [6, 1, 1]}"#;
        let geometry = check(&Launch::linear(3, 1), &kernel(bounds), &LIMITS).unwrap();
        let (grid, block, cluster) = ([3, 1, 1], [1; 3], Some([2, 1, 1]));
        assert_eq!(
            geometry,
            Geometry { grid, block, cluster, dynamic_shared_bytes: 64, is_cooperative: false }
        );
    }

    #[test]
    fn narrow_indices_bound_the_grid() {
        let narrow = Kernel { index_bits: 32, ..kernel("{}") };
        assert!(check(&Launch::linear(i32::MAX, 1), &narrow, &LIMITS).is_ok());
        let reason = check(&Launch::linear(i32::MAX, 256), &narrow, &LIMITS).unwrap_err();
        assert!(reason.contains("overflow its 32-bit indices"), "{reason}");
    }
}
