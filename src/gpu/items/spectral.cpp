// Eigenpairs and the SVD: reflections make each item tridiagonal or bidiagonal, divide and conquer finds that one's
// values and vectors, and the reflections turn those back.
#include "gpu/items/items.hpp"

namespace gable::detail::gpu::items {
namespace {

/// Shared memory that these kernels declare themselves.
constexpr std::int64_t declared_bytes = 2 << 10;

int team_for(std::int64_t lines) { return std::max(power_of_two(lines), 8); }

/// The shared memory that a team has beside its vectors in held_columns.cuh. It is negative if those do not fit.
std::int64_t room_for_columns(const Call& call, const Operand& a, int team) {
  const auto bytes = std::min<std::int64_t>(card(call).shared_bytes, call.tuning().items.shared_bytes) - declared_bytes;
  return bytes / (block_of_teams(team) / team) - std::int64_t{condensing_elements(team)} * a.element_size;
}

class Condensed {
 public:
  Condensed(const Call& call, const Operand& a, bool singular, bool with_vectors, const Spectrum& found)
      : call_(call),
        a_(a),
        found_(found),
        singular_(singular),
        n_(static_cast<int>(a.cols())),
        real_bytes_(static_cast<int>(size_of(real_type(a.type)))),
        diagonals_(call.scratch(a.count() * 2 * n_ * real_bytes_)),
        left_(call, a.type, a.count(), singular ? n_ : n_ - 1, a.rows(), singular ? 0 : 1, with_vectors),
        right_(call, a.type, a.count(), n_ - 1, n_, 1, with_vectors && singular) {}

  void run() const {
    condense();
    const int levels = std::bit_width(static_cast<unsigned>(n_ - 1)), team = team_for(n_);
    const bool with_vectors = left_.reflectors.vectors != nullptr;
    const std::int64_t lines = with_vectors ? a_.count() * n_ : 0;
    const Buffer merges =
        call_.scratch(lines * levels * (real_bytes_ == 4 ? sizeof(Merged<float>) : sizeof(Merged<double>)));
    const Buffer ranks = call_.scratch(lines * sizeof(std::int32_t));
    const SecularArguments secular{{diagonals_.data(), n_},
                                   found_.values.operand.data,
                                   with_vectors ? merges.data() : nullptr,
                                   static_cast<std::int32_t*>(ranks.data()),
                                   a_.count(),
                                   levels};
    Kernel(call_, "items/secular.cu", "secular", {{"T", real_type(a_.type)}, {"team", team}, {"singular", singular_}})
        .launch(grid_of_teams(call_, a_.count(), team, team * secular_bytes(real_bytes_)), secular);
    if (!with_vectors) return;

    make_vectors(secular, team);
    turn_back(left_, found_.left.operand);
    if (singular_) turn_back(right_, found_.right.operand);
  }

 private:
  void condense() const {
    const int rows = static_cast<int>(a_.rows()), pitch = odd_pitch(rows, static_cast<int>(a_.element_size));
    int team = team_for(rows);
    if (rows >= call_.tuning().items.doubled_team && team <= 256 && room_for_columns(call_, a_, 2 * team) > 0)
      team *= 2;
    const std::int64_t column_bytes = std::int64_t{pitch} * a_.element_size,
                       fitting = room_for_columns(call_, a_, team) / column_bytes;
    int crew = fitting > 0 ? static_cast<int>(ceil_div(n_, fitting)) : 0;
    const bool resident =
        crew == 1 || (crew > 1 && card(call_).cooperative && crew <= card(call_).multiprocessors && team >= 64);
    if (!resident) crew = 1;
    const int own_cols = ceil_div(n_, crew);

    const Kernel kernel(call_, singular_ ? "items/bidiagonalize.cu" : "items/tridiagonalize.cu", "condense",
                        {{"T", a_.type}, {"team", team}, {"in_crew", crew > 1}, {"resident", resident}});
    Grid grid = grid_of_teams(call_, a_.count(), team,
                              condensing_elements(team) * a_.element_size + (resident ? own_cols * column_bytes : 0));
    CondenseArguments args{strided_items(a_),
                           {diagonals_.data(), n_},
                           left_.reflectors,
                           right_.reflectors,
                           integers_of(found_.status),
                           a_.count(),
                           rows,
                           crew,
                           own_cols,
                           pitch,
                           a_.conjugated};
    Buffer memory;
    if (crew > 1 || !resident)
      grid.blocks = std::min(grid.blocks, kernel.resident_blocks(grid.threads, grid.shared_bytes) / crew);
    if (crew > 1) {
      const std::size_t counter_bytes = grid.blocks * arrival_pitch * sizeof(unsigned);
      memory = call_.scratch(counter_bytes + grid.blocks * 2 * exchange_elements(crew, team) * a_.element_size);
      call_.zero(memory.data(), counter_bytes);
      args.arrivals = static_cast<unsigned*>(memory.data());
      args.exchanges = static_cast<std::byte*>(memory.data()) + counter_bytes;
      grid.blocks *= crew;
      grid.cooperative = true;
    } else if (!resident) {
      memory = call_.scratch(grid.blocks * (grid.threads / team) * own_cols * column_bytes);
      args.held = memory.data();
    }
    kernel.launch(grid, args);
  }

  void make_vectors(const SecularArguments& secular, int team) const {
    const auto team_bytes = [&](int chunk) {
      return std::size_t{1} * team * (odd_pitch(chunk, real_bytes_) + 2) * real_bytes_;
    };
    int chunk = std::min(team, call_.tuning().items.chunk_bytes / real_bytes_);
    // Fewer rows make more blocks.
    while (chunk > 16 / real_bytes_ &&
           (team_bytes(chunk) > card(call_).shared_bytes ||
            (chunk > 8 && team > 64 && a_.count() * n_ / chunk < card(call_).multiprocessors / 2))) {
      chunk /= 2;
    }
    const StridedItems left = strided_items(found_.left.operand);
    Kernel(call_, "items/vectors.cu", "make_vectors",
           {{"T", a_.type}, {"team", team}, {"singular", singular_}, {"chunk", chunk}})
        .launch(grid_of_teams(call_, a_.count() * ceil_div(n_, chunk) * (singular_ ? 2 : 1), team, team_bytes(chunk)),
                VectorsArguments{secular, left, singular_ ? strided_items(found_.right.operand) : left});
  }

  void turn_back(const StoredReflectors& stored, const Operand& x) const {
    reflect(call_, stored.reflectors, {x.rows(), 1, static_cast<int>(x.rows())},
            range_of(range_of(x, row_axis, 0, n_), col_axis, 0, n_), x);
  }

  const Call& call_;
  const Operand& a_;
  const Spectrum& found_;
  bool singular_;
  int n_, real_bytes_;
  Buffer diagonals_;
  StoredReflectors left_, right_;
};

}  // namespace

bool takes_eigh(const Call& call, const Operand& a) {
  if (a.rows() > call.tuning().items.largest_spectral || a.rows() > 8192 / a.element_size) return false;
  const int team = team_for(a.rows());
  const std::size_t secular =
      std::size_t{1} * block_of_teams(team) * secular_bytes(static_cast<int>(size_of(real_type(a.type))));
  return room_for_columns(call, a, team) >= 0 && secular + declared_bytes <= card(call).shared_bytes;
}

Spectrum eigh(const Call& call, const Operand& a, Vectors vectors) {
  Spectrum found = room_for_eigh(a, vectors);
  Condensed(call, a, false, vectors != Vectors::none, found).run();
  return found;
}

bool suits_bidiagonal(const Call& call, const Operand& a) {
  return a.cols() > 1 && takes_eigh(call, a) && (a.rows() <= 32 || 2 * a.rows() <= 3 * a.cols());
}

Spectrum svd(const Call& call, const Operand& a, Vectors vectors) {
  Spectrum found = room_for_svd(a, vectors);
  Condensed(call, a, true, vectors != Vectors::none, found).run();
  return found;
}

}  // namespace gable::detail::gpu::items
