#pragma once

/// A line.
struct Affine {
  float factor; ///< What multiplies.
  float offset;
};

typedef struct {
  Affine line;
  bool is_on;
} Switched;

enum class Mode : short { Keep, Negate = -3 };
enum { ANONYMOUS = 5 };
typedef enum { RED, GREEN } Colour;

namespace limits {
constexpr unsigned long long MOST = ~0ULL;
inline constexpr double half = 0.5;
struct Sizes {
  static constexpr int ROWS = -4;
  enum { ANONYMOUS = 6 };
};
} // namespace limits

static const float UNUSED = 1.5F;
constexpr float NEVER = __builtin_huge_valf();
constexpr bool MODULE = true;
