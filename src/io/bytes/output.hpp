#pragma once

#include <memory>

#include "io/bytes/input.hpp"

namespace gable::detail::io {

/// Where bytes go.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(std::string_view bytes) = 0;
  /// Does all that may fail for want of space.
  virtual void finish() = 0;
  /// Puts the finished file in its target's place.
  virtual void publish() {}
  /// A name under which other processes can open the unfinished file; empty if there can be none.
  virtual std::string share() { return {}; }
  /// The file that `publish` replaces or creates, past any links; empty if the bytes go straight out.
  virtual std::string target() const { return {}; }
};

/// The bytes of a file that appears whole at `publish` or not at all, or those of a stream.
class Output : public File {
 public:
  Output(const File& file, const std::string& path, bool gzip);
  Output(const File& file, std::ostream& stream, bool gzip);

  void write(std::string_view bytes);
  template <class T>
  void write_value(const T& value) {
    write({reinterpret_cast<const char*>(&value), sizeof value});
  }
  /// The bytes so far, before compression.
  std::int64_t position() const { return position_; }

  void finish();
  void publish() { sink_->publish(); }
  std::string share() { return sink_->share(); }
  std::string target() const { return sink_->target(); }
  /// What the target holds now, to be copied. Null if it holds nothing.
  std::unique_ptr<Input> open_old() const;

 private:
  Output(const File& file, std::unique_ptr<Sink> sink, bool gzip);

  std::unique_ptr<Sink> sink_;
  std::string pending_;
  std::int64_t position_ = 0;
};

}  // namespace gable::detail::io
