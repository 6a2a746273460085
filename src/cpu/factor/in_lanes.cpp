#include "cpu/factor/in_lanes.hpp"

#include "cpu/factor/each_item.hpp"
#include "cpu/factor/lanes.hpp"
#include "portable/small/fit.hpp"
#include "portable/small/jacobi.hpp"

namespace gable::detail::cpu {
namespace {

struct AnySize {
  static constexpr bool neighbours_only = false;
  int rows, cols;
};

/// Neighbouring items, one in each lane. Lanes beyond the batch's end repeat its last item.
template <class T>
class LaneGroup {
 public:
  using Real = Lanes<real_t<T>>;
  using Number = std::conditional_t<is_complex_number<T>, ComplexNumber<Real>, Real>;

  LaneGroup(std::int64_t group, std::int64_t count) {
    for (int lane = 0; lane < Real::count; ++lane) items_[lane] = std::min(group * Real::count + lane, count - 1);
  }

  Number read(const StridedItems& a, int i, int j, bool conjugated = false) const {
    Real re, im;
    for (int lane = 0; lane < Real::count; ++lane) {
      const T x = conj_if(conjugated, a.at<T>(items_[lane], i, j));
      re.all[lane] = real_part(x);
      im.all[lane] = imag_part(x);
    }
    if constexpr (is_complex_number<T>) {
      return {re, im};
    } else {
      return re;
    }
  }

  /// Sets the elements of `a` to `element(i, j)`.
  template <class Stored = T, class Element>
  void write(const Operand& a, const Element& element) const {
    write<Stored>(strided_items(a), static_cast<int>(a.rows()), static_cast<int>(a.cols()), element);
  }
  template <class Stored = T, class Element>
  void write(const StridedItems& a, int rows, int cols, const Element& element) const {
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < cols; ++j) {
        const auto x = element(i, j);
        for (int lane = 0; lane < Real::count; ++lane) {
          if constexpr (is_complex_number<Stored>) {
            a.at<Stored>(items_[lane], i, j) = {x.re.all[lane], x.im.all[lane]};
          } else {
            a.at<Stored>(items_[lane], i, j) = static_cast<Stored>(x.all[lane]);
          }
        }
      }
    }
  }

  void write_values(const Storage& values, const Real* found) const {
    const auto n = static_cast<int>(values.operand.cols());
    write<real_t<T>>({values.operand.data, n, 0, 1}, 1, n, [&](int, int j) { return found[j]; });
  }
  void write_status(void* status, Real found) const {
    write<std::int32_t>({status, 1, 0, 0}, 1, 1, [&](int, int) { return found; });
  }

 private:
  std::int64_t items_[Real::count];
};

/// Calls `work(group)` on all threads, for items of that size.
template <class Work>
void for_each_group(DType type, std::int64_t count, AnySize size, const Work& work) {
  const auto lanes = static_cast<std::int64_t>(16 / size_of(real_type(type)));
  for_each_item(type, ceil_div(count, lanes), 32 * size.rows * size.cols * size.cols,
                [&]<class T>(T, std::int64_t group) { work(LaneGroup<T>(group, count)); });
}

AnySize size_of_items(const Operand& a) { return {static_cast<int>(a.rows()), static_cast<int>(a.cols())}; }

template <class Group, class Number, int Cols>
void read_items(const Group& group, const Operand& a, Number (*to)[Cols], bool lower = false) {
  for (int i = 0; i < a.rows(); ++i) {
    for (int j = 0; j < (lower ? i + 1 : a.cols()); ++j) to[i][j] = group.read(strided_items(a), i, j, a.conjugated);
  }
}

}  // namespace

Factors qr_in_lanes(const Operand& a, Vectors q) {
  Factors f = room_for_qr(a, q);
  const AnySize size = size_of_items(a);
  for_each_group(a.type, a.count(), size, [&]<class Group>(const Group& group) {
    using Real = Group::Real;
    using Number = Group::Number;
    SmallQr<Number, most_lane_rows, most_lane_rows, AnySize> item;
    item.size = size;
    read_items(group, a, item.a);
    Real unscale[most_lane_cols], status(0);
    for (int j = 0; j < size.cols; ++j) unscale[j] = scale_for(item.balance(j));
    item.factor();
    const auto r = [&](int i, int j) { return i <= j ? item.a[i][j] * unscale[j] : Number(Real(0)); };
    group.write(f.matrix.operand, r);
    for (int j = size.cols - 1; j >= 0; --j) {
      Real poison(0);
      for (int i = 0; i <= std::min(j, size.rows - 1); ++i) poison += nan_unless_finite(r(i, j));
      const Real pivot = j < size.rows ? real_part(r(j, j)) : Real(1);
      status = pick((poison == Real(0)) & ~(pivot == Real(0)), status, Real(j + 1));
    }
    group.write_status(f.status.operand.data, status);
    item.form_q(static_cast<int>(f.extra.operand.cols()));
    group.write(f.extra.operand, [&](int i, int j) { return item.a[i][j]; });
  });
  return f;
}

Spectrum eigh_in_lanes(const Operand& a, Vectors vectors) {
  Spectrum found = room_for_eigh(a, vectors);
  for_each_group(a.type, a.count(), size_of_items(a), [&]<class Group>(const Group& group) {
    SmallEigh<typename Group::Number, most_lane_cols, AnySize> item;
    item.size = size_of_items(a);
    read_items(group, a, item.a, true);
    group.write_status(found.status.operand.data, item.run(vectors != Vectors::none));
    group.write_values(found.values, item.values);
    group.write(found.left.operand, [&](int i, int j) { return item.vectors[i][j]; });
  });
  return found;
}

Spectrum svd_in_lanes(const Operand& a, Vectors vectors) {
  Spectrum found = room_for_svd(a, vectors);
  for_each_group(a.type, a.count(), size_of_items(a), [&]<class Group>(const Group& group) {
    SmallSvd<typename Group::Number, most_lane_rows, most_lane_rows, most_lane_cols, AnySize> item;
    item.left.size = size_of_items(a);
    read_items(group, a, item.left.a);
    group.write_status(found.status.operand.data, item.run(static_cast<int>(basis_cols(a, vectors))));
    group.write_values(found.values, item.values);
    group.write(found.left.operand, [&](int i, int j) { return item.left.a[i][j]; });
    group.write(found.right.operand, [&](int i, int j) { return item.right[i][j]; });
  });
  return found;
}

void fit_in_lanes(DType type, const Fits& fits) {
  const AnySize size{static_cast<int>(fits.rows), static_cast<int>(fits.n)};
  const auto sides = static_cast<int>(fits.cols);
  for_each_group(type, fits.count, size, [&]<class Group>(const Group& group) {
    using Real = Group::Real;
    SmallFit<typename Group::Number, most_lane_rows, most_lane_cols, most_lane_sides, AnySize> item;
    item.qr.size = size;
    for (int i = 0; i < size.rows; ++i) {
      for (int j = 0; j < size.cols; ++j) item.qr.a[i][j] = group.read(fits.a, i, j);
      for (int c = 0; c < sides; ++c) item.qr.a[i][size.cols + c] = group.read(fits.b, i, c);
    }
    group.write_status(fits.status,
                       pick(item.run(sides, fits.least), Real(0), Real(static_cast<int>(Verdict::doubtful))));
    group.write(fits.x, size.cols, sides, [&](int i, int c) { return item.x[i][c]; });
  });
}

}  // namespace gable::detail::cpu
