// The kernel of examples/path-tracer, step for step.
#include <stddef.h>
#include <stdint.h>

struct Vec3 {
  float x, y, z;
  __device__ Vec3 operator+(Vec3 b) const { return {x + b.x, y + b.y, z + b.z}; }
  __device__ Vec3 operator-(Vec3 b) const { return {x - b.x, y - b.y, z - b.z}; }
  __device__ Vec3 operator*(Vec3 b) const { return {x * b.x, y * b.y, z * b.z}; }
  __device__ Vec3 operator*(float b) const { return {x * b, y * b, z * b}; }
  __device__ Vec3 operator/(float b) const { return {x / b, y / b, z / b}; }
  __device__ float dot(Vec3 b) const { return x * b.x + y * b.y + z * b.z; }
  __device__ Vec3 normalize() const { return *this * (1 / sqrtf(dot(*this))); }
};

enum Material : uint32_t { Matte, Mirror, Lamp };

struct Sphere {
  Vec3 centre;
  float radius;
  Vec3 colour;
  Material material;
};

struct Camera {
  Vec3 position;
  float pixel_size;
  uint32_t samples, bounces;
};

// xoshiro128+, seeded by SplitMix64.
struct Random {
  uint32_t s[4];

  __device__ explicit Random(uint64_t seed) {
    for (int i = 0; i < 4; i += 2) {
      uint64_t z = seed += 0x9e3779b97f4a7c15;
      z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
      z = (z ^ z >> 27) * 0x94d049bb133111eb;
      z ^= z >> 31;
      s[i] = uint32_t(z), s[i + 1] = uint32_t(z >> 32);
    }
  }

  __device__ float operator()() {
    uint32_t result = s[0] + s[3], shifted = s[1] << 9;
    s[2] ^= s[0], s[3] ^= s[1], s[1] ^= s[2], s[0] ^= s[3], s[2] ^= shifted;
    s[3] = s[3] << 11 | s[3] >> 21;
    return float(result >> 8) / (1 << 24);
  }
};

static __device__ Vec3 on_unit_sphere(Random &random) {
  for (;;) {
    Vec3 point = Vec3{random(), random(), random()} * 2 - Vec3{1, 1, 1};
    if (point.dot(point) <= 1)
      return point.normalize();
  }
}

static __device__ Vec3 light(const Sphere *scene, size_t count, Vec3 origin, Vec3 direction,
                             uint32_t bounces, Random &random) {
  Vec3 share = {1, 1, 1};
  for (uint32_t bounce = 0; bounce < bounces; bounce++) {
    const Sphere *found = nullptr;
    float least = INFINITY;
    for (const Sphere *sphere = scene; sphere != scene + count; sphere++) {
      Vec3 to_centre = sphere->centre - origin;
      float along = to_centre.dot(direction);
      float distance =
          along - sqrtf(along * along - to_centre.dot(to_centre) + sphere->radius * sphere->radius);
      if (distance > 1e-3f && distance < least)
        found = sphere, least = distance;
    }
    if (!found)
      return share * (Vec3{0.45f, 0.5f, 0.6f} - Vec3{0.3f, 0.25f, 0.1f} * direction.y);
    share = share * found->colour;
    origin = origin + direction * least;
    Vec3 normal = (origin - found->centre) / found->radius;
    if (found->material == Lamp)
      return share;
    direction = found->material == Matte ? (normal + on_unit_sphere(random)).normalize()
                                         : direction - normal * (2 * direction.dot(normal));
  }
  return {0, 0, 0};
}

extern "C" __global__ __launch_bounds__(64) void render(Camera camera,
                                                        const Sphere *__restrict__ scene,
                                                        size_t count, uint8_t *__restrict__ image,
                                                        size_t rows, size_t columns) {
  size_t row = size_t(blockIdx.y) * 8 + threadIdx.y, column = size_t(blockIdx.x) * 8 + threadIdx.x;
  if (row >= rows || column >= columns)
    return;
  Random random(row * columns + column);
  float x = float(column) - float(columns) / 2, y = float(rows) / 2 - float(row);
  Vec3 sum = {0, 0, 0};
  for (uint32_t sample = 0; sample < camera.samples; sample++) {
    Vec3 direction = {(x + random()) * camera.pixel_size, (y - random()) * camera.pixel_size, -1};
    sum = sum + light(scene, count, camera.position, direction.normalize(), camera.bounces, random);
  }
  float colour[] = {sum.x, sum.y, sum.z};
  for (int i = 0; i < 3; i++)
    image[(row * columns + column) * 3 + i] =
        uint8_t(fminf(255 * sqrtf(colour[i] / float(camera.samples)), 255));
}
