#include "expr/shapes.hpp"

namespace gable::test {

std::ostream& operator<<(std::ostream& out, const LineCase& c) {
  const char* names[] = {"per row", "per col", "per item"};
  return out << c.count << 'x' << c.rows << 'x' << c.cols << ' ' << c.arrangement << ' '
             << (c.per ? names[static_cast<int>(*c.per)] : "whole");
}

std::vector<LineCase> line_cases(int gpu, int emulator) {
  using enum Arrangement;
  std::vector<LineCase> all = {
      {1, 301, 40, row_major, Per::row},  {1, 3001, 13, row_major, Per::col},  {1, 1, 140001, offset, {}},
      {1, 5, 4096, row_major, Per::row},  {3, 70, 67, padded, Per::col},       {2, 2, 40003, padded, Per::row},
      {700, 3, 3, row_major, Per::item},  {1, 130, 1100, row_major, Per::col}, {3, 65, 129, strided, {}},
      {5, 33, 257, col_major, Per::item}, {1, 67, 300, col_major, Per::row},   {1, 70001, 2, row_major, Per::row},
      {1, 70001, 2, row_major, Per::col}, {1, 2, 70001, reversed, Per::col},   {900, 4, 4, row_major, Per::col},
      {1, 20000, 8, padded, Per::col},    {2, 300, 300, reversed, Per::item},  {1, 1, 1, row_major, {}}};
  const std::optional<Per> directions[] = {Per::row, Per::col, Per::item, {}, Per::row};
  int turn = 0;
  for (const int64_t edge : {2, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 16384}) {
    for (int64_t length = edge - 1; length <= edge + 1; ++length) {
      const int64_t lines = edge < 256 ? 67 : edge < 4096 ? 5 : 2;
      all.push_back({1, lines, length, row_major, Per::row});
      all.push_back({1, length, lines, row_major, Per::col});
      all.push_back({1 + turn % 2, lines, length, arrangements[turn % 6], directions[turn % 5]});
      ++turn;
    }
  }
  all.resize(std::min<int>(cases(std::ssize(all), gpu, emulator), std::ssize(all)));
  return all;
}

}  // namespace gable::test
