#include <algorithm>
#include <cmath>

#include "files.hpp"

namespace gable::test {
namespace {

class Table : public Parsing {
 protected:
  Rows parsed(const std::string& text, const TableOptions& options = {}) const {
    return read("a.csv", text, {.table = options});
  }
  testing::AssertionResult rejects(const std::string& text, Words words, const TableOptions& options = {}) const {
    return refused("a.csv", text, words, {.table = options});
  }
  const Rows expected = {{1.5, -2}, {3, 4000}};
};

TEST_F(Table, ReadsWhatEachProgramWrites) {
  for (const char* text : {
           "1.5,-2\n3,4e3",
           "1.5\t-2\r\n3\t4000\r\n",
           "1.5,-2\r3,4000\r",
           "   1.5000000e+00  -2.0000000e+00\n   3.0000000e+00   4.0000000e+03\n",
           "1.5 | -2\n3 | 4D3\n",
           "1.5,\t-2\n3,\t+4000\n",
           "\ufeff1.5,−2\n3,4000\n",
           "# x,y\n1.5,-2 # first\n\n  \n% second\n3,4000\n",
           "x,y\n\"1.5\",\"-2\"\n3, \"4000\"\n",
           "x,y,\n1.5,-2,\n,,\n3,4000,\n,,\n",
           "x;y\n1,5;-2\n3;4000\n",
           "x\ty\n1,5\t-2\n3\t4000\n",
           "\"1,5\",-2\n3,4000\n",
           "1.5,-2\n3,\"4,000.0\"\n",
           "1,5;-2\n3;4.000,0\n",
           "1,5;-2\n3;4\u00a0000\n",
           "sep=;\n1,5;-2\n3;4000\n",
           "\"a, \"\"b\"\"\nc\",d\n1.5,-2\n3,4000\n",
           "\"1\",\"2\"\n1.5,-2\n3,4000\n",
           "x,y\nkg,%\n1.5,-2\n3,4000\n",
           "Results\n1.5,-2\n3,4000\n",
           "\"Final\" results, 2024; draft\n\nx,y\n1.5,-2\n3,4000\n",
           "Results of run 7\n1.5 -2\n3 4000\n",
           "Results,\n,\nx,y\n1.5,-2\n3,4000\n",
           ",x,y\n0,1.5,-2\n1,3,4000\n",
           ",0,1\n0,1.5,-2\n1,3,4000\n",
           ",2023,2024\nnorth,1.5,-2\nsouth,3,4000\n",
           " x y\n0 1.5 -2\n1 3 4000\n",
           "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",3,4000\n",
           "\"\";\"V1\";\"V2\"\n\"1\";1,5;-2\n\"2\";3;4000\n",
           "\"V1\" \"V2\"\n\"Mazda RX4\" 1.5 -2\n\"7\" 3 4000\n",
           "\"1\" 1.5 -2\n\"2\" 3 4000\n",
           "V1\tV2\nMazda RX4\t1.5\t-2\nValiant\t3\t4000\n",
           "Exported by,me\nRows,2\n,x,y\n0,1.5,-2\n1,3,4000\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_NO_THROW(EXPECT_EQ(parsed(text), expected));
  }
}

TEST_F(Table, ReadsUtf16AndSingleColumns) {
  std::string wide = "\xff\xfe";
  for (const char c : std::string("x\ty\r\n1.5\t-2\r\n3\t4000\r\n")) wide += {c, '\0'};
  EXPECT_EQ(read("a.txt", wide), expected);
  EXPECT_EQ(parsed("Total weight\n1\n2\n"), (Rows{{1}, {2}}));
  EXPECT_EQ(read("a.tsv", "1,5\n2\n"), (Rows{{1.5}, {2}}));
  EXPECT_EQ(read("a.tsv", "1.5,-2\n3,4000\n"), expected);
  EXPECT_EQ(parsed("0,1,2\n3,4,5\n"), (Rows{{0, 1, 2}, {3, 4, 5}}));
}

TEST_F(Table, KnowsTheWordsForSpecialValues) {
  const Rows rows = parsed("#N/A,NA,NaN\nInf,-inf,TRUE\n");
  ASSERT_EQ(rows.size(), 2);
  for (const double x : rows[0]) EXPECT_TRUE(std::isnan(x));
  EXPECT_EQ(rows[1], (std::vector<double>{INFINITY, -INFINITY, 1}));
}

TEST_F(Table, EachTextFormatKnowsWindowsInfinitiesAndFortransLongExponents) {
  const auto expect_values = [](const Rows& rows) {
    const std::vector<double>& x = rows.at(0);
    EXPECT_EQ(std::vector(x.begin(), x.begin() + 4), (std::vector<double>{INFINITY, -INFINITY, 3.14e-114, -0.5e100}));
    EXPECT_EQ(std::ranges::count_if(x, [](double y) { return std::isnan(y); }), 3);
  };
  const std::string cells = "1.#INF,-1.#INF00e+000,3.14-114,-.5+100,-1.#IND00,1.#QNAN,1.#SNAN0";
  const auto with = [&](char delimiter, char decimal = '.') {
    std::string text = cells;
    for (char& c : text) c = c == ',' ? delimiter : c == '.' ? decimal : c;
    return text;
  };
  for (const char delimiter : {',', '\t', ' '}) expect_values(parsed(with(delimiter) + " # a comment\n"));
  expect_values(parsed(with(';', ',')));
  expect_values(read("a.mtx", "%%MatrixMarket matrix array real general\n1 7\n" + with('\n')));
  expect_values(read("a.vec", "[ " + with(' ') + " ]"));
  EXPECT_EQ(parsed("1\n1.#INF\n"), (Rows{{1}, {INFINITY}}));
  for (const char* cell : {"1.#J", "2.#INF", "1.#INFO", "7#8", "1-100", "3.14-11", "12.5-100", "1.5e3-100"})
    EXPECT_TRUE(rejects(std::string("1,2\n3,") + cell, {"line 2, column 2", cell}));
}

TEST_F(Table, ACommentNeverStartsInsideACell) {
  EXPECT_EQ(parsed(",x,y\nRun 1 #a,1.5,-2\nflat 2#b,3,4000 # last\n"), expected);
  EXPECT_EQ(parsed("1.5\t#ff0000\t-2\n3\t#00ff00\t4000\t# last\n", {.columns = "1,3"}), expected);
}

TEST_F(Table, ALongIntegerIsExactOrRefused) {
  for (const char* cell : {"9007199254740993", "-9007199254740993", "+1700000000123000000", "9,007,199,254,740,993",
                           "18446744073709551615", "123456789012345678901234567"}) {
    EXPECT_TRUE(
        rejects(std::string("1;2\n3;") + cell, {"line 2, column 2", cell, "an array of int64"}, {.thousands = ','}));
  }
  EXPECT_EQ(parsed("9007199254740992,1152921504606846976,602214076000000000000000,9.007199254740993e15\n"),
            (Rows{{0x1p53, 0x1p60, 6.02214076e23, 0x1p53}}));
  EXPECT_EQ(read("a.csv", "9007199254740993\n", {.lossy = true}), (Rows{{0x1p53}}));
  EXPECT_EQ(load<Vector<std::int64_t>>(at("a.csv")).to_vector().at(0), 9007199254740993);
  using Integers = std::vector<std::int64_t>;
  EXPECT_EQ(load<Vector<std::int64_t>>(file("a.csv", "9007199254740993,-2.5,1e30,nan\n"), {.lossy = true}).to_vector(),
            (Integers{9007199254740993, -2, INT64_MAX, 0}));
}

TEST_F(Table, EachAmbiguityNamesItsPlaceAndTheOptionThatSettlesIt) {
  const struct {
    const char* text;
    const char* place;
    const char* option;
    TableOptions settled;
  } cases[] = {
      {"x,y\n1.5,-2\n3,\n", "line 3, column 2", "`missing", {.missing = 4000}},
      {",-2\n3,4000\n", "line 1, column 1", "`missing", {.missing = 1.5}},
      {"1.5,-2\n3\n", "line 2", "`missing", {.missing = 4000}},
      {"x,kind,y\n1.5,red,-2\n3,blue,4000\n", "line 2, column 2", "`columns", {.columns = "1,3"}},
      {"name,x,y\na,1.5,-2\nb,3,4000\n", "line 2, column 1", "`row_labels", {.row_labels = true}},
      {"x y\n7 1.5 -2\n9 3 4000\n", "line 1", "`row_labels", {.row_labels = true}},
      {"0,1\n1.5,-2\n3,4000\n", "line 1", "`header", {.header = true}},
      {"x,2024\n1.5,-2\n3,4000\n", "line 1, column 1", "`header", {.header = true}},
      {"1.5,-2\n3,4000\nTotal,3998\n", "line 3, column 1", "`skip_footer", {.skip_footer = 1}},
      {"One, two, three\n1.5,-2\n3,4000\n", "line 2", "`skip_lines", {.skip_lines = 1}},
      {"1,5;-2\n3;4.000\n", "line 2", "`thousands", {.thousands = '.'}},
      {"1.5,-2\n3,\"4,000\"\n", "line 2", "`thousands", {.thousands = ','}},
      {"1,5;-2\n3;4 000\n", "line 2, column 2", "`thousands", {.thousands = ' '}},
      {",x,y\na,1.5,-2\nb,3,4000\nTotal,4.5,3998\n", "line 4", "`skip_footer", {.skip_footer = 1}},
      {"1,500\t-2\n3\t4000\n", "line 1", "`decimal", {.decimal = ','}},
      {"1.500;-2\n3;4000\n", "line 1", "`decimal", {.decimal = '.'}},
      {"1,5 -2\n3,0 4000\n", "line 1", "`delimiter", {.delimiter = ' '}},
  };
  for (const auto& [text, place, option, settled] : cases) {
    SCOPED_TRACE(text);
    EXPECT_TRUE(rejects(text, {place, option}));
    EXPECT_NO_THROW(EXPECT_EQ(parsed(text, settled), expected));
  }
}

TEST_F(Table, NeverDropsARowOfDataAsATitleOrAComment) {
  EXPECT_TRUE(rejects("1,2\n3,4,5\n6,7,8\n", {"line 2", "3 cells"}));
  EXPECT_TRUE(rejects("1 2 3\n4,5,6\n7,8,9\n", {"line 1"}));
  EXPECT_TRUE(rejects("1.5x,2\n3,4\n", {"line 1, column 1", "'1.5x'"}));
  EXPECT_TRUE(rejects("12 kg\n3\n", {"line 1"}));
  for (const char* cell : {"１．５", "€5", "–5", "≈5"})
    EXPECT_TRUE(rejects(std::string("x\n") + cell + "\n3\n", {"line 2"})) << cell;
  EXPECT_TRUE(rejects("x,y\n?,?\n3,4\n", {"line 2"}));
  EXPECT_TRUE(rejects("1,2\n#DIV/0!,4\n5,6\n", {"line 2", "#DIV/0!"}));
  EXPECT_TRUE(rejects(",x\na,\nb,2\n", {"line 2, column 2", "empty"}));
  EXPECT_TRUE(rejects("x\n1\n\"\"\n2\n", {"line 3", "empty"}));
  EXPECT_TRUE(rejects(",x\n#1,5\nb,2\n", {"line 2", "comment or a row"}));
  EXPECT_TRUE(rejects("about 1 2\n3 4\n", {"line"}));
  EXPECT_TRUE(rejects("1,2\nx,y\n3,4\n", {"line 2"}));
  EXPECT_EQ(parsed("x,y\n,\n1,2\n,\n", {.missing = 9}), (Rows{{9, 9}, {1, 2}, {9, 9}}));
}

TEST_F(Table, NeverTakesDecimalCommasForColumns) {
  EXPECT_TRUE(rejects("weight\n1,5\n2,25\n", {"line 1", "decimals"}));
  EXPECT_TRUE(rejects("1,5\n2,05\n", {"line 2", "`decimal"}));
  EXPECT_EQ(parsed("1,5\n2,05\n", {.delimiter = ','}), (Rows{{1, 5}, {2, 5}}));
  EXPECT_TRUE(rejects("x,y\n1,5,2,5\n3,5,4,5\n", {"line 2", "4 cells"}));
  EXPECT_EQ(parsed("weight\n1,5\n2,25\n", {.decimal = ','}), (Rows{{1.5}, {2.25}}));
  EXPECT_TRUE(rejects("1;2.5\n", {"'2.5'"}, {.thousands = '.'}));
}

TEST_F(Table, RefusesWhatIsNoTable) {
  EXPECT_TRUE(rejects("", {"no rows"}));
  EXPECT_TRUE(rejects("x,y\n", {"line 1", "no numbers"}));
  EXPECT_TRUE(rejects("1,2\n3,\"4\n5,6\n", {"line 2", "quote"}));
  EXPECT_TRUE(rejects("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n", {"format = mtx"}));
  EXPECT_TRUE(rejects("# name: a\n# type: sparse matrix\n# nnz: 1\n1 1 5\n", {"line 2", "Octave"}));
  EXPECT_TRUE(rejects("PK\3\4", {"workbook"}));
  EXPECT_TRUE(rejects("1,2\n", {"2 cells"}, {.columns = "3"}));
}

TEST_F(Table, ALongFileKeepsItsOrderAndItsLineNumbers) {
  constexpr int rows = 50000;
  std::string text = "x;y\r\n";
  for (int i = 0; i < rows; ++i) text += std::to_string(i) + ';' + std::to_string(i) + ",25\r\n";
  const std::vector<double> flat = load<Matrix<double>>(file("a.csv", text)).to_vector();
  ASSERT_EQ(flat.size(), 2 * rows);
  for (int i = 0; i < rows; ++i) ASSERT_EQ(flat[2 * i + 1], i + 0.25);
  EXPECT_TRUE(rejects(text + "1;2.5\r\n", {"line 50002", "'2.5'", "'0,25'"}));
}

}  // namespace
}  // namespace gable::test
