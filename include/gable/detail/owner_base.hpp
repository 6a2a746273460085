#pragma once

#include <gable/detail/variables.hpp>
#include <gable/view.hpp>

#include <optional>

namespace gable {

/// What `resize` leaves in the array.
enum class Resize : std::uint8_t {
  keep,  ///< the elements that both shapes have, and zeros elsewhere
  zeros,
  uninitialized
};

}  // namespace gable

/// Gives an owner the member `name` of its view, but not as a temporary, which the result would outlive.
#define GABLE_LENDS(name)                                  \
  template <class... Args>                                 \
  auto name(Args&&... args)& {                             \
    return this->view().name(std::forward<Args>(args)...); \
  }                                                        \
  template <class... Args>                                 \
  auto name(Args&&... args) const& {                       \
    return this->view().name(std::forward<Args>(args)...); \
  }                                                        \
  template <class... Args>                                 \
  void name(Args&&...) const&& = delete

namespace gable::detail {

/// A contiguous range of T on the host, such as a std::vector, std::array or std::span.
template <class R, class T>
concept HostRange = !Stored<R> && requires(const R& range) {
  std::size(range);
  requires std::is_same_v<Plain<decltype(*std::data(range))>, T>;
};

/// What Vector, Matrix and Batch share.
template <class T, int Rank>
class OwnerBase : public Elements<T, Rank>, public OwnerTag {
  static_assert(!std::is_const_v<T>, "an owner's elements are not const: make the owner const");
  using Owner = OwnerOf<T, Rank>;

 public:
  OwnerBase() noexcept = default;
  explicit OwnerBase(Storage&& storage) noexcept { adopt(std::move(storage)); }

  /// The value of a view or an expression, on its device.
  template <Shaped X>
    requires(!Owning<X>)
  OwnerBase(X&& x) {  // NOLINT(bugprone-forwarding-reference-overload): owners are excluded
    assign_or_allocate(std::forward<X>(x));
  }

  OwnerBase(OwnerBase&& other) noexcept { swap(other); }
  OwnerBase& operator=(OwnerBase&& other) noexcept {
    OwnerBase old(std::move(other));
    swap(old);
    return *this;
  }
  ~OwnerBase() {
    if (is_recording()) note_end(this);
  }

  /// Writes elements, and never reshapes; only a default-constructed or moved-from owner allocates.
  template <Source<T> X>
    requires(!Owning<X> || !OfRank<X, Rank>)
  Owner& operator=(X&& x) & {
    assign_or_allocate(std::forward<X>(x));
    return static_cast<Owner&>(*this);
  }
  /// What is written to a temporary is lost, as it would be in `sparse.diagonal() = 1`.
  template <Source<T> X>
    requires(!Owning<X> || !OfRank<X, Rank>)
  void operator=(X&& x) && = delete;

  /// Zeros of the shape of `x`, placed as it is.
  template <OfRank<Rank> X>
  static Owner zeros_like(const X& x) {
    return zeros_like(x, placement_of(operand_of(x)));
  }
  template <OfRank<Rank> X>
  static Owner zeros_like(const X& x, const Placement& where) {
    const Operand& like = operand_of(x);
    return Owner(allocate_zeros(shape(like.count(), like.rows(), like.cols()), where));
  }

  ViewOf<T, Rank> view() & { return ViewOf<T, Rank>(this->operand_); }
  ViewOf<const T, Rank> view() const& { return ViewOf<const T, Rank>(this->operand_); }
  void view() const&& = delete;
  GABLE_LENDS(data);
  GABLE_LENDS(flat);
  GABLE_LENDS(reshaped);

  /// Copies an array of the same shape from any device. An owner with no storage yet takes it on the default device.
  template <OfRank<Rank> X>
    requires std::is_same_v<value_t<X>, T>
  void copy_from(const X& source) {
    if (!allocated_) return adopt(allocate_copy(operand_of(source), {}));
    view().copy_from(source);
  }

  /// Exchanges storage, not elements.
  void swap(OwnerBase& other) noexcept {
    before_new_storage();
    other.before_new_storage();
    std::swap(this->operand_, other.operand_);
    std::swap(buffer_, other.buffer_);
    std::swap(layout_, other.layout_);
    std::swap(allocated_, other.allocated_);
  }
  friend void swap(Owner& a, Owner& b) noexcept { a.swap(b); }

  friend bool has_storage(const OwnerBase& owner) { return owner.allocated_; }
  friend Storage storage_of(OwnerBase&& owner) {
    OwnerBase taken(std::move(owner));
    return {taken.operand_, std::move(taken.buffer_)};
  }
  friend Storage storage_of(const OwnerBase&& owner) { return storage_of(owner.clone()); }

 protected:
  static Operand shape(std::int64_t count, std::int64_t rows, std::int64_t cols) {
    return describe<T>(Rank, count, rows, cols);
  }

  static std::optional<Owner> if_room(const Operand& shape, const Placement& where) {
    try {
      return Owner(allocate(shape, where));
    } catch (const MemoryError&) {
      return std::nullopt;
    }
  }

  static Owner filled(const Operand& shape, const T& value, const Placement& where) {
    Storage storage = allocate(shape, where);
    fill(storage.operand, &value);
    return Owner(std::move(storage));
  }

  void reallocate(const Operand& shape, Resize contents) {
    const Placement where = allocated_ ? Placement{this->device(), this->memory(), layout_} : Placement{};
    if (contents == Resize::keep) return adopt(allocate_resized(this->operand_, shape, where));
    adopt(contents == Resize::zeros ? allocate_zeros(shape, where) : allocate(shape, where));
  }

 private:
  /// Work that is already recorded may read the old storage.
  void before_new_storage() noexcept {
    if (!allocated_ || !is_recording()) return;
    note_recorded_update(this, [this, old = Storage{this->operand_, Buffer::under(this->operand_), layout_}]() mutable {
      adopt(std::move(old));
    });
  }

  void adopt(Storage&& storage) noexcept {
    before_new_storage();
    this->operand_ = storage.operand;
    buffer_ = std::move(storage.buffer);
    layout_ = storage.layout;
    allocated_ = true;
  }

  template <class X>
  void assign_or_allocate(X&& x) {
    if constexpr (Shaped<X> && Computable<T>) {
      if (!allocated_) return adopt(evaluate(term_as<T>(std::forward<X>(x)), Rank));
    } else if constexpr (Stored<X>) {
      if (!allocated_) return adopt(evaluate(leaf(operand_of(x)), Rank));
    }
    this->write(std::forward<X>(x));
  }

  Buffer buffer_;
  Layout layout_ = Layout::row_major;
  bool allocated_ = false;
};

/// Throws ShapeError unless a row of `from_rows` is as long as the first.
GABLE_API void require_equal_rows(std::size_t first_length, std::size_t row, std::size_t length);

}  // namespace gable::detail
