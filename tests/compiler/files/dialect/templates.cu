// nvcc takes dependent names without `typename` and `template`, also in macros.

struct Traits {
  using Element = short;
  template <int N> __device__ int times(int x) const { return N * x; }
};

template <class A, class B> struct Cast {
  template <int N> static __device__ int plus(int x) { return x + N; }
};

template <class T> __device__ int width() { return sizeof(T); }

#define WIDTH(K) width<K::Element>()

template <class K> __device__ void fill(int *y, K traits) {
  K::Element small = 70000 - 65536;
  y[0] = width<K::Element>() + WIDTH(K);
  y[1] = traits.times<3>(small);
  y[2] = Cast<K, Cast<int, K>>::plus<4>(y[2]);
}

// run: all 1 1
// gives: y 4 13392 6
extern "C" __global__ void all(int *y) { fill(y, Traits()); }
