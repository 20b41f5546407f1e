//! What a CUDA kernel calls.

#[unsafe(no_mangle)]
extern "C" fn sort_three(x: &mut [i32; 3]) {
    for (a, b) in [(0, 1), (1, 2), (0, 1)] {
        if x[a] > x[b] {
            x.swap(a, b);
        }
    }
}
