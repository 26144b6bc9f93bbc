// The structs that the Lua and Python specs pass to kernels.
enum Colour { RED, GREEN = 5, BLUE };

struct Particle {
  float3 position;
  double mass;
  short id;
};

struct Scene {
  char name[6];
  Particle particles[2];
  int grid[2][2];
  Colour colour;
  bool visible;
};

struct Flags {
  unsigned low : 3;
  int middle : 7;
  bool on : 1;
  Colour colour : 4;
  unsigned long long high : 40;
  char after;
};

union Word {
  float real;
  unsigned bits;
};

struct Tagged {
  int tag;
  union {
    int whole;
    float real;
  };
};

// Members that tell only some of their bits, or that leave gaps.
union Lossy {
  float real;
  bool flag;
  struct {
    char low;
    short high;
  } parts;
  struct {
    unsigned : 4, middle : 14;
  };
};

struct Span {
  float *values;
  int count;
};

struct Node {
  const Node *next;
  int value;
};

__global__ void read_scene(Scene s, double *out) {
  const double parts[] = {(double)s.name[1],         s.particles[1].position.z, s.particles[1].mass,
                          (double)s.particles[0].id, (double)s.grid[1][0],      (double)s.colour,
                          (double)s.visible};
  for (double part : parts) *out++ = part;
}

__global__ void read_flags(Flags f, long long *out) {
  const long long parts[] = {f.low, f.middle, f.on, f.colour, (long long)f.high, f.after};
  for (long long part : parts) *out++ = part;
}

__global__ void read_unions(Word word, Tagged tagged, unsigned *out) {
  out[0] = word.bits;
  out[1] = tagged.whole;
}

__global__ void weigh(Particle *particles) { particles[threadIdx.x].mass *= 2; }

__global__ void sum_spans(const Span *spans, float *sums) {
  Span span = spans[threadIdx.x];
  sums[threadIdx.x] = 0;
  for (int i = 0; i < span.count; i++) sums[threadIdx.x] += span.values[i];
}

__global__ void sum_list(Node node, int *sum) {
  for (*sum = node.value; node.next; *sum += node.value) node = *node.next;
}
