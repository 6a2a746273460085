#pragma once

#include <type_traits>
#include <utility>

namespace gable::detail {

template <class Signature>
class Callable;

/// What std::function is, without the time that its header takes to compile.
template <class Result, class... Args>
class Callable<Result(Args...)> {
 public:
  Callable() = default;
  template <class F>
    requires(!std::is_base_of_v<Callable, F> && std::is_invocable_r_v<Result, F&, Args...>)
  Callable(F f) : target_(new Holder<F>(std::move(f))) {}

  Callable(const Callable& other) : target_(other ? other.target_->clone() : nullptr) {}
  Callable(Callable&& other) noexcept : target_(std::exchange(other.target_, nullptr)) {}
  Callable& operator=(Callable other) noexcept {
    std::swap(target_, other.target_);
    return *this;
  }
  ~Callable() { delete target_; }

  explicit operator bool() const { return target_ != nullptr; }
  Result operator()(Args... args) const { return target_->call(args...); }

 private:
  struct Target {
    virtual ~Target() = default;
    virtual Target* clone() const = 0;
    virtual Result call(Args... args) = 0;
  };

  template <class F>
  struct Holder final : Target {
    explicit Holder(F f) : f(std::move(f)) {}
    Target* clone() const override { return new Holder(f); }
    Result call(Args... args) override { return static_cast<Result>(f(args...)); }
    F f;
  };

  Target* target_ = nullptr;
};

}  // namespace gable::detail
