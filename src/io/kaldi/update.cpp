#include "io/kaldi/update.hpp"

#include <filesystem>
#include <map>
#include <set>

#include "io/text/text.hpp"

namespace gable::detail::io {
namespace {

constexpr std::size_t copy_step = std::size_t{1} << 20;

/// Copies up to the offset `last`, or the end. Gives the last byte.
char copy_bytes(Input& in, Output& out, std::int64_t last) {
  std::string block(copy_step, '\0');
  char final = '\n';
  while (const std::size_t got = in.read(block.data(), std::min<std::int64_t>(copy_step, last - in.position()))) {
    out.write({block.data(), got});
    final = block[got - 1];
  }
  return final;
}

}  // namespace

bool is_same_path(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path whole = fs::weakly_canonical(fs::absolute(a, error), error);
  return !error && whole == fs::weakly_canonical(fs::absolute(b, error), error);
}

std::string index_line(std::string_view key, const Location& location) {
  const std::string range = location.range ? fmt::format("[{}]", *location.range) : "";
  return fmt::format("{} {}:{}{}\n", key, location.path, location.offset, range);
}

ArkUpdate::ArkUpdate(Output& out, std::string key) : out_(out), key_(std::move(key)), place_{"", 0, -1, 0} {
  const std::unique_ptr<Input> old = out.open_old();
  if (!old) return;
  survey(*old);
  if (!all_read_) refuse_if_hidden();
  const auto found = std::ranges::find(entries_, key_, &Entry::key);
  if (found == entries_.end()) {
    place_.start = place_.end = all_read_ ? old->position() : entries_.front().start;
    return;
  }
  if (std::ranges::count(entries_, key_, &Entry::key) > 1) out.fail("the archive has the key {} twice", shown(key_));
  if (found->end < 0)
    out.fail("the entry {} is of a type that Gable cannot read, so it cannot be replaced", shown(key_));
  place_ = *found;
}

void ArkUpdate::survey(Input& old) {
  // The text of a lattice opens with an empty line, as if it were an empty vector, and its arcs pass for entries.
  std::optional<std::size_t> first_in_doubt;
  bool is_array = false;
  try {
    for (std::string key; !(key = take_ark_key(old, entries_.empty())).empty();) {
      const std::int64_t start = old.position() - std::ssize(key);
      if (is_blank(old.peek())) old.get();
      entries_.push_back({std::move(key), start, old.position()});
      const bool marked = take_binary_mark(old);
      while (!marked && is_blank(old.peek())) old.get();
      const int first = old.peek();
      if (!marked && is_line_end(first) && !first_in_doubt) first_in_doubt = entries_.size() - 1;
      is_array = first == Input::end || (marked ? first == 'F' || first == 'D' || first == 'C' : first == '[');
      read_kaldi_object(old, marked, DType::float64);
      is_array = false;
      entries_.back().end = old.position();
      ends_in_text_ = !marked;
    }
  } catch (const FileError&) {
    // A file that is no archive, or whose arrays are damaged, is left alone.
    if (entries_.empty() || is_array) throw;
    all_read_ = false;
    for (std::size_t k = first_in_doubt.value_or(entries_.size() - 1); k < entries_.size(); ++k) entries_[k].end = -1;
  }
}

/// Looks through the bytes that could not be read for what would open an entry with the key.
void ArkUpdate::refuse_if_hidden() const {
  // Text; Kaldi's binary objects; waves; and binary FSTs and lattices.
  const std::string openings[] = {'\n' + key_ + ' ', '\n' + key_ + '\t', key_ + std::string(" \0B", 3), key_ + " RIFF",
                                  key_ + " \xd6\xfd"};
  const std::size_t overlap = key_.size() + 4;
  const std::unique_ptr<Input> old = out_.open_old();
  old->seek(entries_.back().object);
  for (std::string window; old->peek() != Input::end;) {
    window.erase(0, window.size() - std::min(window.size(), overlap));
    const std::size_t kept = window.size();
    window.resize(kept + copy_step);
    window.resize(kept + old->read(window.data() + kept, copy_step));
    if (std::ranges::any_of(openings,
                            [&](const std::string& opening) { return window.find(opening) != window.npos; })) {
      out_.fail("the key {} lies among entries of a type that Gable cannot read, so it cannot be replaced",
                shown(key_));
    }
  }
}

void ArkUpdate::copy_around(const std::function<std::int64_t()>& write_entry) {
  const std::unique_ptr<Input> old = out_.open_old();
  const bool appends = all_read_ && place_.object < 0;
  if (old && copy_bytes(*old, out_, place_.start) != '\n' && appends && ends_in_text_) out_.write("\n");
  new_object_ = write_entry();
  growth_ = out_.position() - place_.end;
  if (!old) return;
  old->seek(place_.end);
  copy_bytes(*old, out_, INT64_MAX);
}

std::int64_t ArkUpdate::moved(std::int64_t offset) const {
  if (offset == place_.object) return new_object_;
  return offset < place_.end ? offset : offset + growth_;
}

std::string ArkUpdate::edited_index(Input& index, const EditLine& edit) const {
  const std::filesystem::path folder = std::filesystem::path(index.path()).parent_path();
  std::map<std::string, bool> is_own;
  const auto own_location = [&](std::string_view text) -> std::optional<Location> {
    if (text.empty() || text.find('|') != text.npos) return std::nullopt;
    Location location = parse_location(index, text);
    const auto [known, is_new] = is_own.try_emplace(location.path);
    if (is_new)
      known->second = is_same_path(location.path, out_.target()) || is_same_path(folder / location.path, out_.target());
    return known->second ? std::optional(std::move(location)) : std::nullopt;
  };
  const std::string old = index.read_rest();
  std::string_view rest = old;
  if (rest.starts_with(utf8_mark)) rest.remove_prefix(utf8_mark.size());
  std::string text;
  while (!rest.empty()) {
    const std::string_view line = take_line(rest);
    std::string_view location = line;
    const std::string_view key = take_word(location);
    text += edit(line, key, own_location(trimmed(location)));
  }
  return text;
}

void ArkUpdate::write_index(Output& index, const std::string& archive_path) const {
  std::map<std::string_view, std::int64_t> offsets = {{key_, new_object_}};
  std::set<std::int64_t> old_objects;
  for (const Entry& entry : entries_) {
    if (entry.end >= 0) offsets.try_emplace(entry.key, moved(entry.object));
    old_objects.insert(entry.object);
  }
  std::set<std::string, std::less<>> listed;
  const auto edit = [&](std::string_view line, std::string_view key, std::optional<Location> own) -> std::string {
    if (key == key_) return listed.emplace(key).second ? index_line(key, {archive_path, new_object_}) : "";
    if (own && !own->range && offsets.contains(key)) {
      own->offset = offsets.at(key);
    } else if (own && all_read_ && !old_objects.contains(own->offset)) {
      return "";  // it is left from an earlier archive of this name, and could come to mean another entry
    } else if (own) {
      own->offset = moved(own->offset);
    }
    listed.emplace(key);
    return own ? index_line(key, *own) : std::string(line) + '\n';
  };
  if (const std::unique_ptr<Input> old = index.open_old()) {
    index.write(edited_index(*old, edit));
  } else if (!all_read_) {
    out_.fail("some entries are of a type that Gable cannot read, so a new index cannot list them");
  }
  const auto add = [&](const std::string& key) {
    if (offsets.contains(key) && listed.insert(key).second)
      index.write(index_line(key, {archive_path, offsets.at(key)}));
  };
  for (const Entry& entry : entries_) add(entry.key);
  add(key_);
}

std::optional<std::string> ArkUpdate::corrected_index(const std::string& path) const {
  const bool any_moved = !all_read_ || std::ranges::any_of(entries_, [&](const Entry& entry) {
    return moved(entry.object) != entry.object;
  });
  if (std::error_code absent; !any_moved || !std::filesystem::is_regular_file(path, absent)) return std::nullopt;
  bool changed = false;
  const auto edit = [&](std::string_view line, std::string_view key, std::optional<Location> own) {
    if (!own || moved(own->offset) == own->offset) return std::string(line) + '\n';
    changed = true;
    own->offset = moved(own->offset);
    return index_line(key, *own);
  };
  std::string text = edited_index(*Input::open(File(path), path), edit);
  return changed ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace gable::detail::io
