//! Runs seven algorithms on seeded random data of many sizes, and compares each result with what
//! plain Rust computes.

use std::fmt::Debug;
use std::iter::repeat_with;

use fastrand::Rng;
use gpukernel::Result;

/// A launch that failed, or a result that is wrong.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// The algorithms, as some kernels compute them. Matrices lie row by row.
pub trait Algorithms {
    /// `a * x + y`.
    fn saxpy(&self, a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>>;
    /// The sum, unless there are no values.
    fn reduction(&self, values: &[f32]) -> Result<Option<f32>>;
    /// The product of an `m` by `k` and a `k` by `n` matrix.
    fn matmul(&self, a: &[f32], b: &[f32], m_k_n: [usize; 3]) -> Result<Vec<f32>>;
    /// The softmax of each row.
    fn softmax(&self, x: &[f32], shape: [usize; 2]) -> Result<Vec<f32>>;
    /// The running sum.
    fn scan(&self, values: &[i32]) -> Result<Vec<i32>>;
    /// How often each byte occurs.
    fn histogram(&self, bytes: &[u8]) -> Result<Vec<i32>>;
    /// The transpose.
    fn transpose(&self, x: &[f32], shape: [usize; 2]) -> Result<Vec<f32>>;
}

/// Checks every algorithm, and prints how each did.
pub fn all(it: &dyn Algorithms) -> Outcome {
    // Empty, one thread, around one block, several blocks with a part of one more, and so many that
    // their sums need several blocks too.
    let lengths = [0, 1, 255, 256, 257, 5003, 256 * 256 + 9];
    let products = [[1; 3], [16; 3], [17, 33, 15], [50, 129, 70], [0, 5, 5], [5, 0, 5], [5, 5, 0]];
    let shapes =
        [[0, 5], [3, 0], [1, 1], [16, 16], [3, 127], [2, 128], [7, 129], [19, 1001], [123, 77]];
    let outcomes = [
        check("saxpy", it, saxpy, &[&lengths[..], &[1_000_003]].concat()),
        check("reduction", it, reduction, &lengths),
        check("matmul", it, matmul, &products),
        check("softmax", it, softmax, &shapes),
        check("scan", it, scan, &lengths),
        check("histogram", it, histogram, &[&lengths[..], &[1_000_003]].concat()),
        check("transpose", it, transpose, &shapes),
    ];
    outcomes.into_iter().collect()
}

fn check<S: Copy + Debug>(
    name: &str,
    it: &dyn Algorithms,
    one: fn(&dyn Algorithms, S) -> Outcome,
    sizes: &[S],
) -> Outcome {
    let outcome = sizes.iter().try_for_each(|&size| {
        one(it, size).map_err(|error| format!("{name} of size {size:?}: {error}"))
    });
    println!(
        "  {name:<10} {}",
        outcome.as_ref().err().map_or("ok, matches plain Rust", String::as_str)
    );
    Ok(outcome?)
}

/// Checks [`Algorithms::saxpy`] at one size.
pub fn saxpy(it: &dyn Algorithms, len: usize) -> Outcome {
    let (a, x, y) = (1.5, floats(1, len), floats(2, len));
    compare(&it.saxpy(a, &x, &y)?, x.iter().zip(&y).map(|(x, y)| a * x + y), close(1e-6))
}

/// Checks [`Algorithms::reduction`] at one size.
pub fn reduction(it: &dyn Algorithms, len: usize) -> Outcome {
    let values = floats(3, len);
    let expected = values.iter().map(|&value| f64::from(value)).reduce(|sum, value| sum + value);
    compare(it.reduction(&values)?.as_slice(), expected.map(|sum| sum as f32), close(1e-5))
}

/// Checks [`Algorithms::matmul`] at one size.
pub fn matmul(it: &dyn Algorithms, [m, k, n]: [usize; 3]) -> Outcome {
    let (a, b) = (floats(4, m * k), floats(5, k * n));
    let product = |row, column| (0..k).map(|i| a[row * k + i] * b[i * n + column]).sum();
    compare(
        &it.matmul(&a, &b, [m, k, n])?,
        (0..m * n).map(|at| product(at / n, at % n)),
        close(1e-5),
    )
}

/// Checks [`Algorithms::softmax`] at one size.
pub fn softmax(it: &dyn Algorithms, shape @ [rows, columns]: [usize; 2]) -> Outcome {
    // So large that `exp` overflows unless the kernel subtracts the maximum.
    let values: Vec<_> = floats(6, rows * columns).iter().map(|x| 100.0 + 10.0 * x).collect();
    let expected = values.chunks(columns.max(1)).flat_map(|row| {
        let powers = row.iter().map(|&x| f64::from(x).exp());
        let sum: f64 = powers.clone().sum();
        powers.map(move |power| (power / sum) as f32)
    });
    compare(&it.softmax(&values, shape)?, expected, close(1e-5))
}

/// Checks [`Algorithms::scan`] at one size.
pub fn scan(it: &dyn Algorithms, len: usize) -> Outcome {
    let values = random(7, len, |rng| rng.i32(-1000..1000));
    let expected = values.iter().scan(0, |sum, value| {
        *sum += value;
        Some(*sum)
    });
    compare(&it.scan(&values)?, expected, PartialEq::eq)
}

/// Checks [`Algorithms::histogram`] at one size.
pub fn histogram(it: &dyn Algorithms, len: usize) -> Outcome {
    let (bytes, mut expected) = (random(8, len, |rng| rng.u8(..)), [0; 256]);
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    compare(&it.histogram(&bytes)?, expected, PartialEq::eq)
}

/// Checks [`Algorithms::transpose`] at one size.
pub fn transpose(it: &dyn Algorithms, [m, n]: [usize; 2]) -> Outcome {
    let values = floats(9, m * n);
    compare(
        &it.transpose(&values, [m, n])?,
        (0..m * n).map(|at| values[at % m * n + at / m]),
        PartialEq::eq,
    )
}

fn random<T>(seed: u64, len: usize, draw: fn(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    repeat_with(|| draw(&mut rng)).take(len).collect()
}

/// None is negative, so that no sum cancels and a relative tolerance suits every result.
fn floats(seed: u64, len: usize) -> Vec<f32> {
    random(seed, len, Rng::f32)
}

fn close(tolerance: f32) -> impl Fn(&f32, &f32) -> bool {
    move |found, expected| (found - expected).abs() <= tolerance * expected.abs()
}

fn compare<T: Debug>(
    found: &[T],
    expected: impl IntoIterator<Item = T>,
    agree: impl Fn(&T, &T) -> bool,
) -> Outcome {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    match found.iter().zip(&expected).position(|(found, expected)| !agree(found, expected)) {
        Some(at) => Err(format!("element {at} is {:?}, not {:?}", found[at], expected[at]).into()),
        None => Ok(()),
    }
}
