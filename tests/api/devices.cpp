#include "common.hpp"

#if defined(GABLE_HOST_DEVICE) || defined(GABLE_DEVICE_PASS) || defined(GABLE_ELEMENT_ACCESS) || defined(GABLE_LENDS)
#error "a header leaves one of its own macros defined"
#endif

namespace user {

static_assert(std::is_base_of_v<std::runtime_error, gb::Error> && std::is_base_of_v<gb::Error, gb::ArgumentError> &&
              std::is_base_of_v<gb::ArgumentError, gb::ShapeError> &&
              std::is_base_of_v<gb::ArgumentError, gb::IndexError> && std::is_base_of_v<gb::Error, gb::DeviceError> &&
              std::is_base_of_v<gb::Error, gb::MemoryError> && std::is_base_of_v<gb::Error, gb::NumericalError> &&
              std::is_base_of_v<gb::Error, gb::FileError>);

TEST(Api, Version) {
  const int parts[] = {GABLE_VERSION_MAJOR, GABLE_VERSION_MINOR, GABLE_VERSION_PATCH};
  EXPECT(std::to_string(parts[0]) + '.' + std::to_string(parts[1]) + '.' + std::to_string(parts[2]) == BUILT_VERSION);
}

TEST(Api, Devices) {
  using Kind = gb::Device::Kind;
  const gb::Device device = gb::default_device();
  EXPECT(gb::Device() == gb::Device::cpu() && cpu.kind() == Kind::cpu && cpu.is_cpu() && cpu.index() == 0);
  EXPECT(device.is_gpu() == (device.kind() == Kind::cuda || device.kind() == Kind::hip));
  EXPECT(gb::Device::parse(device.name()) == device && printed(cpu) == "cpu");
  EXPECT(!device.description().empty() && device.total_memory() > 0);
  EXPECT(gb::devices().back() == cpu);
  EXPECT_THROW(gb::Device::parse("abacus"), gb::ArgumentError);
  EXPECT_THROW(gb::Device::parse("cuda:99"), gb::DeviceError);
  for (const gb::BackendStatus& backend : gb::backends()) {
    EXPECT(!backend.name.empty() && backend.devices.empty() != backend.problem.empty());
  }

  gb::set_default_device(cpu);
  EXPECT(one_two().device() == cpu);
  gb::set_default_device(device);
  const int threads = gb::cpu_threads();
  gb::set_cpu_threads(1);
  EXPECT(gb::cpu_threads() == 1);
  gb::set_cpu_threads(threads);
}

TEST(Api, Placements) {
  const gb::Device device = gb::default_device();
  const gb::Placement plain = device;
  EXPECT(plain.device == device && plain.memory == gb::Memory::device && plain.layout == gb::Layout::row_major);
  EXPECT(plain.stride == 0);
  for (const gb::Memory memory : {gb::Memory::managed, gb::Memory::pinned}) {
    const auto a = counting().to({.device = device, .memory = memory, .layout = gb::Layout::col_major, .stride = 8});
    a.prefetch(cpu);
    EXPECT(a.row_stride() == 1 && a.col_stride() == 8 && a.span(gb::host)(1, 0) == 3);
    EXPECT(device.is_cpu() || a.memory() == memory);
  }
}

TEST(Api, ThePool) {
  const gb::Device device = gb::default_device();
  const auto a = Vec::zeros(1000);
  gb::trim_memory(device);
  const gb::MemoryUsage usage = gb::memory_usage();
  EXPECT(usage.used >= 8000 && usage.reserved >= usage.used && usage.peak >= usage.used);
  EXPECT(usage.limit == gb::no_memory_limit);
  gb::set_memory_limit(usage.reserved, device);
  EXPECT_THROW(Vec::uninitialized(1 << 28), gb::MemoryError);
  EXPECT(!Vec::try_uninitialized(1 << 28));
  gb::set_memory_limit(gb::no_memory_limit);
  static_assert(same<decltype(gb::checking_mode()), bool>);
  EXPECT_NO_THROW(gb::check_memory(device));
}

TEST(Api, Streams) {
  const gb::Device device = gb::default_device();
  const gb::Stream outer = gb::current_stream(), created = gb::Stream::create(device);
  auto a = one_two();
  {
    const gb::StreamScope scope(created);
    EXPECT(gb::current_stream(device) == created && created.device() == device);
    a += 1;
    created.synchronize();
    const gb::StreamScope inner;
    EXPECT(gb::current_stream() == gb::Stream::per_thread(device));
  }
  gb::synchronize(device);
  EXPECT(gb::current_stream() == outer);
  EXPECT_HOLDS(a, 2, 3);

  const gb::NativeStream native = created.native();
  struct Opaque* const handle = native;
  gb::Stream wrapped = outer;
  wrapped = gb::Stream::wrap(native.handle, device);
  EXPECT(wrapped.native() == native && native == static_cast<const void*>(handle));
}

TEST(Api, Graphs) {
  auto a = one_two();
  gb::Graph graph;
  EXPECT_THROW(graph.replay(), gb::ArgumentError);
  graph = gb::Graph::record([&] { a += 1; }, a.device());
  EXPECT_HOLDS(a, 1, 2);
  const gb::Graph moved(std::move(graph));
  moved.replay();
  moved.replay();
  EXPECT_HOLDS(a, 3, 4);
}

TEST(Api, Precisions) {
  for (const gb::Precision precision : {gb::Precision::tf32, gb::Precision::split}) {
    const gb::PrecisionScope scope(precision);
    EXPECT(gb::current_precision() == precision);
  }
  EXPECT(gb::current_precision() == gb::Precision::exact);
}

}  // namespace user
