// Each call of the runtime API. A check gives the line at which it fails, or 0.

#include <string>
#include <vector>

#define EXPECT(condition)                                                                          \
  if (!(condition)) {                                                                              \
    return __LINE__;                                                                               \
  }
#define GIVES(status, name, ...) EXPECT(API(name)(__VA_ARGS__) == API(status))
#define DO(name, ...) GIVES(Success, name, __VA_ARGS__)

using Numbers = std::vector<int>;

namespace {

__constant__ int table[4] = {1, 2, 3, 4};
__device__ int total;

struct Step {
  char sign;
  double size;
};

__global__ void __launch_bounds__(128) add(int *x, Step step, short more) {
  __shared__ volatile int staged[128];
  staged[threadIdx.x] = step.sign * int(step.size) + more + table[threadIdx.x % 4];
  x[threadIdx.x] += staged[threadIdx.x];
}

__global__ void sum(const int *x) {
  atomicAdd(&total, x[blockIdx.x]);
  cooperative_groups::this_grid().sync();
}

template <class Change> __global__ void apply(int *x, Change change) { change(x[threadIdx.x]); }

Numbers download(const int *x, size_t len) {
  Numbers values(len);
  return API(Memcpy)(values.data(), x, len * sizeof(int), API(MemcpyDefault)) ? Numbers() : values;
}

} // namespace

extern "C" int CHECK(memory)() {
  size_t free, all, pitch;
  int *x, *pinned, *managed, *mapped, *rows;
  const Numbers values = {1, 2, 3, 4, 5, 6};
  DO(MemGetInfo, &free, &all)
  EXPECT(0 < free && free <= all)
  DO(Malloc, &x, 24)
  DO(Memcpy, x, values.data(), 24, API(MemcpyHostToDevice))
  DO(Memset, x + 1, 0, 4)
  DO(MemcpyPeer, x + 2, 0, x, 0, 4)
  EXPECT(download(x, 4) == Numbers({1, 0, 1, 4}))

  DO(MallocPitch, (void **)&rows, &pitch, 12, 2)
  DO(Memcpy2D, rows, pitch, values.data(), 12, 12, 2, API(MemcpyHostToDevice))
  DO(Memset2D, rows + 1, pitch, 0xff, 4, 2)
  DO(Memcpy2D, x, 12, rows, pitch, 12, 2, API(MemcpyDeviceToDevice))
  EXPECT(download(x, 6) == Numbers({1, -1, 3, 4, -1, 6}))
  GIVES(ErrorInvalidPitchValue, Memcpy2D, x, 4, rows, pitch, 12, 2, API(MemcpyDefault))

  DO(MallocHost, (void **)&pinned, 4)
  DO(HostGetDevicePointer, (void **)&mapped, pinned, 0)
  DO(MallocManaged, &managed, 4)
  *managed = 7;
  DO(Memcpy, mapped, managed, 4, API(MemcpyDefault))
  EXPECT(*pinned == 7)
  DO(FreeHost, pinned)
  Numbers own(1024);
  DO(HostRegister, own.data(), 4096, API(HostRegisterMapped))
  DO(HostGetDevicePointer, (void **)&mapped, own.data(), 0)
  DO(Memcpy, mapped, managed, 4, API(MemcpyDefault))
  DO(HostUnregister, own.data())
  EXPECT(own[0] == 7)
  for (int *memory : {x, rows, managed, (int *)nullptr}) {
    DO(Free, memory)
  }

  GIVES(ErrorInvalidValue, Free, x)
  GIVES(ErrorMemoryAllocation, Malloc, &x, ~size_t(0))
  GIVES(ErrorMemoryAllocation, PeekAtLastError)
  GIVES(ErrorMemoryAllocation, GetLastError)
  DO(GetLastError)
  EXPECT(std::string(API(GetErrorName)(API(ErrorNotReady))).find("ErrorNotReady") < 5)
  return 0;
}

extern "C" int CHECK(streams)() {
  API(Stream_t) one, other;
  API(Event_t) start, end, untimed;
  int *x, *host;
  float millis = -1;
  DO(StreamCreate, &one)
  DO(StreamCreateWithPriority, &other, API(StreamNonBlocking), 0)
  DO(EventCreate, &start)
  DO(EventCreate, &end)
  DO(EventCreateWithFlags, &untimed, API(EventDisableTiming))
  DO(MallocHost, (void **)&host, 4)
  DO(EventQuery, start)

  DO(EventRecord, start, one)
  DO(MallocAsync, (void **)&x, 4, one)
  DO(MemsetAsync, x, 1, 4, one)
  DO(EventRecord, untimed, one)
  DO(StreamWaitEvent, other, untimed, 0)
  DO(MemcpyAsync, host, x, 4, API(MemcpyDeviceToHost), other)
  DO(FreeAsync, x, other)
  DO(LaunchHostFunc, other, [](void *host) { ++*(int *)host; }, host)
  DO(EventRecord, end, other)
  DO(EventSynchronize, end)
  DO(StreamQuery, other)
  DO(EventElapsedTime, &millis, start, end)
  EXPECT(*host == 0x01010102 && millis >= 0)
  GIVES(ErrorInvalidResourceHandle, EventElapsedTime, &millis, start, untimed)

  DO(FreeHost, host)
  for (API(Event_t) event : {start, end, untimed}) {
    DO(EventDestroy, event)
  }
  GIVES(ErrorInvalidResourceHandle, EventRecord, start, one)
  DO(StreamDestroy, one)
  DO(StreamDestroy, other)
  return API(GetLastError)() ? 0 : __LINE__;
}

extern "C" int CHECK(facts)(int multiprocessors) {
  int count, device, number, blocks, grid, block;
  PROPERTIES has;
  API(FuncAttributes) of_add;
  DO(GetDeviceCount, &count)
  DO(GetDevice, &device)
  DO(SetDevice, device)
  GIVES(ErrorInvalidDevice, SetDevice, count)
  DO(DeviceGetAttribute, &number, MULTIPROCESSORS, device)
  DO(GetDeviceProperties, &has, device)
  EXPECT(number == multiprocessors && has.multiProcessorCount == number && has.major >= 5)
  EXPECT(has.name[0] && has.totalGlobalMem && has.maxThreadsDim[1] == 1024 && has.warpSize >= 32)

  DO(FuncGetAttributes, &of_add, (const void *)add)
  EXPECT(of_add.maxThreadsPerBlock == 128 && of_add.sharedSizeBytes == 512)
  const auto shared = API(FuncAttributeMaxDynamicSharedMemorySize);
  DO(FuncSetAttribute, (const void *)add, shared, 60000)
  GIVES(ErrorInvalidValue, FuncSetAttribute, (const void *)add, shared, 1 << 20)
  DO(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, add, 128, 0)
  DO(OccupancyMaxPotentialBlockSize, &grid, &block, add)
  EXPECT(blocks > 0 && block == 128 && grid == blocks * multiprocessors)
  GIVES(ErrorInvalidDeviceFunction, FuncGetAttributes, &of_add, (const void *)download)

  size_t bytes;
  int *address;
  DO(GetSymbolSize, &bytes, table)
  DO(GetSymbolAddress, (void **)&address, table)
  DO(MemcpyToSymbol, table, &count, 4, 12)
  EXPECT(bytes == 16 && download(address + 3, 1) == Numbers{count})
  GIVES(ErrorInvalidValue, MemcpyToSymbol, table, &count, 4, 13)
  GIVES(ErrorInvalidSymbol, GetSymbolSize, &bytes, count)
  return API(GetLastError)() ? 0 : __LINE__;
}

// Leaves 20 and 26 in `x`, which starts as two zeros, and their sum in `result`.
extern "C" int CHECK(launches)(int *x, int *result, API(Stream_t) stream) {
  Step step = {-1, 2.5};
  short more = 3;
  void *arguments[] = {&x, &step, &more};
  add<<<1, 2, 0, stream>>>(x, step, more);
  DO(LaunchKernel, (const void *)add, 1, 2, arguments, 0, stream)

  API(LaunchAttribute) early = {API(LaunchAttributeProgrammaticStreamSerialization)};
  const API(LaunchConfig_t) config = {1, 2, 16, stream, &early, 1};
  DO(LaunchKernelEx, &config, add, x, step, 7)
  apply<<<1, 2, 0, stream>>>(x, [more] __device__(int &it) { it *= more - 1; });

  DO(MemcpyToSymbolAsync, total, result, 4, 0, API(MemcpyHostToDevice), stream)
  DO(LaunchCooperativeKernel, (const void *)sum, 2, 1, arguments, 0, stream)
  DO(MemcpyFromSymbolAsync, result, total, 4, 0, API(MemcpyDeviceToHost), stream)
  DO(StreamSynchronize, stream)

  add<<<0, 2>>>(x, step, more);
  GIVES(ErrorInvalidConfiguration, GetLastError)
  add<<<1, 129>>>(x, step, more);
  EXPECT(std::string(API(GetErrorString)(API(GetLastError)())).find("at most 128") < 200)
  return 0;
}

// Counts in memory that lasts only as long as its stream's work needs it.
extern "C" int CHECK(with_scratch)(int *x) {
  int *scratch;
  DO(MallocAsync, (void **)&scratch, 8, 0)
  DO(MemcpyAsync, scratch, x, 8, API(MemcpyDeviceToDevice), 0)
  add<<<1, 2>>>(scratch, {1, 1}, 0);
  DO(MemcpyAsync, x, scratch, 8, API(MemcpyDeviceToDevice), 0)
  DO(FreeAsync, scratch, 0)
  return 0;
}

// Asks nothing of how it went.
extern "C" void CHECK(carelessly)(int *x, int threads) { add<<<1, threads>>>(x, {1, 1}, 0); }
