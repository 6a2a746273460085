#include <fmt/format.h>

#include "gpu/expression/program.hpp"

// A pass as source text. Only names and counts go into it: sizes, addresses and constants are arguments.
namespace gable::detail::gpu::fused {
namespace {

/// What float_sums.cuh adds to the state of a reduction, or 0 if it is not used.
std::size_t pending_bytes(const Reduction& reduction, const Variant& variant) {
  if (!variant.float_sums || reduction.type != DType::float32) return 0;
  using enum Reducer;
  const Reducer kind = reduction.reducer;
  return kind == variance ? 24 : kind == sum || kind == mean || kind == norm || kind == logsumexp ? 8 : 0;
}

class Writer {
 public:
  Writer(const Pass& pass, const Variant& variant)
      : pass_(pass),
        variant_(variant),
        first_index_(pass.inputs.size()),
        first_store_(first_index_ + pass.indices.size()),
        first_result_(first_store_ + pass.stores.size()) {}

  std::string source() {
    line("#include \"portable/numbers.hpp\"");
    open_namespace();
    write_settings();
    line("}}\n#include \"gpu/kernels/expression/access.cuh\"");
    if (!pass_.reductions.empty()) line("#include \"gpu/kernels/expression/reducers.cuh\"");
    if (variant_.float_sums) line("#include \"gpu/kernels/expression/float_sums.cuh\"");
    open_namespace();
    line("struct Arguments {{ Geometry geometry; ArrayArgument arrays[{}]; uint64_t numbers[{}]; }};",
         first_result_ + pass_.reductions.size(), larger(pass_.constants.size() + 3 * pass_.reductions.size(), 1));
    write_inputs();
    write_outputs();
    write_accumulators();
    write_compute();
    static constexpr const char* files[] = {"map",          "lines",   "tiles",          "columns", "short_lines",
                                            "staged_lines", "softmax", "column_softmax", "cumsum",  "column_cumsum"};
    line("}}\n#include \"gpu/kernels/expression/{}.cuh\"", files[static_cast<int>(variant_.traversal)]);
    return std::move(text_);
  }

 private:
  template <class... Args>
  void line(fmt::format_string<const Args&...> format, const Args&... args) {
    text_ += fmt::vformat(format, fmt::make_format_args(args...)) + '\n';
  }

  void open_namespace() { line("namespace gable::detail::gpu::fused {{"); }
  const char* type_of(int value) const { return kernel_type(pass_.code[value].type); }
  bool is_uniform(int input) const { return (variant_.uniform >> input & 1) != 0; }

  void write_settings() {
    line("using Index = {};", variant_.wide ? "int64_t" : "int32_t");
    line("constexpr int pack_size = {}, packs_at_once = {}, tile_items = {}, reduction_count = {};", variant_.pack_size,
         variant_.depth, variant_.tile_items, pass_.reductions.size());
    // With no such bound, the assembler saves registers by using a step's first loads before it starts the last.
    line("constexpr int least_blocks = {};", variant_.least_blocks);
    line("constexpr bool one_axis = {}, across_memory = {};", variant_.one_axis, variant_.across_memory);
    line("constexpr bool logarithmic = {}, running = {};", variant_.line_op == LineOp::log_softmax,
         variant_.line_op == LineOp::cumsum);
    if (!pass_.stores.empty()) line("using Value = {};", type_of(pass_.stores[0].value));
  }

  void write_inputs() {
    std::string members, staged, load, load_direct, load_crossing, stage, unstage;
    for (const Instruction& input : pass_.code) {
      if (input.op != Op::input) continue;
      members +=
          fmt::format("Pack<{}, {}> x{}; ", kernel_type(input.type), is_uniform(input.a) ? "1" : "Width", input.a);
      const std::string read = fmt::format("read(x{0}, args.arrays[{0}], p); ", input.a);
      load += read;
      if ((variant_.crossing >> input.a & 1) == 0) {
        load_direct += read;
        continue;
      }
      staged += fmt::format("{} x{}[tile_items + max_tile_height]; ", kernel_type(input.type), input.a);
      load_crossing += read;
      stage += fmt::format("staged.x{0}[slot] = x{0}[v]; ", input.a);
      unstage += fmt::format("for (int v = 0; v < Width; ++v) x{0}[v] = staged.x{0}[slot + v]; ", input.a);
    }
    line("struct Staged {{ {}}};", staged);
    line("template <int Width> struct Inputs {{\n  {}", members);
    line("  __device__ void load(const Arguments& args, Position p) {{ {}}}", load);
    line("  __device__ void load_crossing(const Arguments& args, Position p) {{ {}}}", load_crossing);
    line("  __device__ void stage(Staged& staged, int slot, int v) const {{ {}}}", stage);
    line("  __device__ void load_direct(const Arguments& args, Position p) {{ {}}}", load_direct);
    line("  __device__ void unstage(const Staged& staged, int slot) {{ {}}}\n}};", unstage);
  }

  void write_outputs() {
    std::string store;
    line("template <int Width> struct Outputs {{");
    for (int i = 0; i < pass_.stores.size(); ++i) {
      line("  Pack<{}, Width> y{};", type_of(pass_.stores[i].value), i);
      store +=
          fmt::format("write<{}>(y{}, args.arrays[{}], p); ", kernel_type(pass_.stores[i].type), i, first_store_ + i);
    }
    line("  __device__ void store(const Arguments& args, Position p) const {{ {}}}\n}};", store);
  }

  void write_accumulators() {
    std::string merge, fold, finish;
    line("struct alignas(8) Accumulators {{");
    for (int i = 0; i < pass_.reductions.size(); ++i) {
      const Reduction& reduction = pass_.reductions[i];
      const std::string reducer = fmt::format("reducer::{}<{}>", name_of(reduction.reducer), type_of(reduction.value));
      line("  {} r{};", pending_bytes(reduction, variant_) == 0 ? reducer : "reducer::InFloats<" + reducer + ">", i);
      merge += fmt::format("r{0}.merge(other.r{0}); ", i);
      fold += fmt::format("reducer::fold(&r{}); ", i);
      const int ddof = pass_.constants.size() + 3 * i;
      finish += fmt::format(
          "write_result(r{}.result(args.geometry.length - from_bits<double>(args.numbers[{}])), args.arrays[{}], p, "
          "{{from_bits<Mirror*>(args.numbers[{}]), args.numbers[{}]}}); ",
          i, ddof, first_result_ + i, ddof + 1, ddof + 2);
    }
    line("  __device__ void merge(const Accumulators& other) {{ {}}}", merge);
    line("  __device__ void fold() {{ {}}}", fold);
    line("  __device__ void finish(const Arguments& args, Position p) const {{ {}}}\n}};", finish);
    line("static_assert(sizeof(Accumulators) == {});", accumulator_bytes(pass_, variant_));
  }

  std::string expression(const Instruction& instruction) const {
    const auto& [op, type, a, b, c] = instruction;
    if (op == Op::input) return fmt::format("in.x{}[{}]", a, is_uniform(a) ? "0" : "v");
    if (op == Op::index) return fmt::format("offset_of(args.arrays[{}], {{p.i, p.j, p.k + v}})", first_index_ + a);
    if (op == Op::constant && type == DType::complex128) {
      return fmt::format("{{from_bits<double>(args.numbers[{}]), from_bits<double>(args.numbers[{}])}}", a, a + 1);
    }
    if (op == Op::constant) return fmt::format("from_bits<{}>(args.numbers[{}])", kernel_type(type), a);
    const bool names_type = op == Op::cast || op == Op::uniform || op == Op::normal;
    const int operands[] = {a, b, c};
    return fmt::format("op::{}{}(t{})", name_of(op), names_type ? fmt::format("<{}>", kernel_type(type)) : "",
                       fmt::join(operands, operands + arity(op), ", t"));
  }

  void write_compute() {
    line(
        "template <int Width> __device__ __forceinline__ void compute(const Arguments& args, const Inputs<Width>& in, "
        "Position p, int v, Outputs<Width>& out, Accumulators& totals) {{");
    for (int i = 0; i < pass_.code.size(); ++i) line("  const {} t{} = {};", type_of(i), i, expression(pass_.code[i]));
    for (int i = 0; i < pass_.stores.size(); ++i) line("  out.y{}[v] = t{};", i, pass_.stores[i].value);
    for (int i = 0; i < pass_.reductions.size(); ++i) {
      const Reduction& reduction = pass_.reductions[i];
      const bool positioned = reduction.reducer == Reducer::argmin || reduction.reducer == Reducer::argmax ||
                              reduction.reducer == Reducer::p_norm;
      line("  totals.r{}.add(t{}{});", i, reduction.value, positioned ? fmt::format(", t{}", reduction.position) : "");
      if (reduction.paired) line("  totals.r{}.add(t{});", i, reduction.position);
    }
    line("}}");
  }

  const Pass& pass_;
  const Variant& variant_;
  int first_index_, first_store_, first_result_;
  std::string text_;
};

}  // namespace

std::size_t accumulator_bytes(const Pass& pass, const Variant& variant) {
  std::size_t bytes = 0;
  for (const Reduction& reduction : pass.reductions) {
    bytes += pending_bytes(reduction, variant);
    switch (reduction.reducer) {
      case Reducer::variance:
        bytes += 32;
        break;
      case Reducer::argmin:
      case Reducer::argmax:
      case Reducer::logsumexp:
      case Reducer::p_norm:
        bytes += 16;
        break;
      case Reducer::sum:
        bytes += reduction.type == DType::float64 ? 16 : 8;
        break;
      case Reducer::mean:
      case Reducer::norm:
        bytes += reduction.type == DType::float64 ? 24 : 8;
        break;
      default:
        bytes += 8;
    }
  }
  return larger<std::size_t>(bytes, 8);
}

std::string generate_source(const Pass& pass, const Variant& variant) { return Writer(pass, variant).source(); }

}  // namespace gable::detail::gpu::fused
