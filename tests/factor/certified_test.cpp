// The data and certified values are from NIST's Statistical Reference Datasets for linear least squares, which are in
// the public domain: Longley (1967), Filippelli, and Wampler (1970).
#include <cmath>

#include "problems.hpp"

namespace gable::test {
namespace {

using Numbers = std::vector<double>;

/// Each row has y, and then the six predictors.
constexpr double longley[] = {
    60323, 83.0,  234289, 2356, 1590, 107608, 1947, 61122, 88.5,  259426, 2325, 1456, 108632, 1948,
    60171, 88.2,  258054, 3682, 1616, 109773, 1949, 61187, 89.5,  284599, 3351, 1650, 110929, 1950,
    63221, 96.2,  328975, 2099, 3099, 112075, 1951, 63639, 98.1,  346999, 1932, 3594, 113270, 1952,
    64989, 99.0,  365385, 1870, 3547, 115094, 1953, 63761, 100.0, 363112, 3578, 3350, 116219, 1954,
    66019, 101.2, 397469, 2904, 3048, 117388, 1955, 67857, 104.6, 419180, 2822, 2857, 118734, 1956,
    68169, 108.4, 442769, 2936, 2798, 120445, 1957, 66513, 110.8, 444546, 4681, 2637, 121950, 1958,
    68655, 112.6, 482704, 3813, 2552, 123366, 1959, 69564, 114.2, 502601, 3931, 2514, 125368, 1960,
    69331, 115.7, 518173, 4806, 2572, 127852, 1961, 70551, 116.9, 554894, 4007, 2827, 130081, 1962};
/// Pairs of y and x.
constexpr double filip[] = {
    0.8116, -6.860120914, 0.9072, -4.324130045, 0.9052, -4.358625055, 0.9039, -4.358426747, 0.8053, -6.955852379,
    0.8377, -6.661145254, 0.8667, -6.355462942, 0.8809, -6.118102026, 0.7975, -7.115148017, 0.8162, -6.815308569,
    0.8515, -6.519993057, 0.8766, -6.204119983, 0.8885, -5.853871964, 0.8859, -6.109523091, 0.8959, -5.79832982,
    0.8913, -5.482672118, 0.8959, -5.171791386, 0.8971, -4.851705903, 0.9021, -4.517126416, 0.909,  -4.143573228,
    0.9139, -3.709075441, 0.9199, -3.499489089, 0.8692, -6.300769497, 0.8872, -5.953504836, 0.89,   -5.642065153,
    0.891,  -5.031376979, 0.8977, -4.680685696, 0.9035, -4.329846955, 0.9078, -3.928486195, 0.7675, -8.56735134,
    0.7705, -8.363211311, 0.7713, -8.107682739, 0.7736, -7.823908741, 0.7775, -7.522878745, 0.7841, -7.218819279,
    0.7971, -6.920818754, 0.8329, -6.628932138, 0.8641, -6.323946875, 0.8804, -5.991399828, 0.7668, -8.781464495,
    0.7633, -8.663140179, 0.7678, -8.473531488, 0.7697, -8.247337057, 0.77,   -7.971428747, 0.7749, -7.676129393,
    0.7796, -7.352812702, 0.7897, -7.072065318, 0.8131, -6.774174009, 0.8498, -6.478861916, 0.8741, -6.159517513,
    0.8061, -6.835647144, 0.846,  -6.53165267,  0.8751, -6.224098421, 0.8856, -5.910094889, 0.8919, -5.598599459,
    0.8934, -5.290645224, 0.894,  -4.974284616, 0.8957, -4.64454848,  0.9047, -4.290560426, 0.9129, -3.885055584,
    0.9209, -3.408378962, 0.9219, -3.13200249,  0.7739, -8.726767166, 0.7681, -8.66695597,  0.7665, -8.511026475,
    0.7703, -8.165388579, 0.7702, -7.886056648, 0.7761, -7.588043762, 0.7809, -7.283412422, 0.7961, -6.995678626,
    0.8253, -6.691862621, 0.8602, -6.392544977, 0.8809, -6.067374056, 0.8301, -6.684029655, 0.8664, -6.378719832,
    0.8834, -6.065855188, 0.8898, -5.752272167, 0.8964, -5.132414673, 0.8963, -4.811352704, 0.9074, -4.098269308,
    0.9119, -3.66174277,  0.9228, -3.2644011};
/// y, for x from 0 to 20.
constexpr double wampler4[] = {75901,   -204794, 204863,  -204436, 253665,  -200894, 214131,
                               -185192, 221249,  -138370, 315911,  -27644,  455253,  197434,
                               783995,  608816,  1370781, 1303798, 2205519, 2408860, 3444321};

struct Regression {
  Numbers a, y, certified;

  void add_powers(double x, double response) {
    for (std::size_t j = 0; j < certified.size(); ++j) a.push_back(j == 0 ? 1 : a.back() * x);
    y.push_back(response);
  }

  /// Of the worst coefficient. Repeating the rows changes no coefficient, and makes the matrix tall.
  double correct_digits(int repeats) const {
    Numbers all_a, all_y;
    for (int copy = 0; copy < repeats; ++copy) {
      all_a.insert(all_a.end(), a.begin(), a.end());
      all_y.insert(all_y.end(), y.begin(), y.end());
    }
    const auto elements = Vector<double>::from(all_a), expected = Vector<double>::from(certified);
    const Vector<double> x =
        least_squares(elements.reshaped(std::ssize(all_y), expected.size()), Vector<double>::from(all_y));
    return -std::log10(max(abs(x / expected - 1)).value());
  }
};

// The bounds are the fewest digits that LAPACK's dgels gives over a hundred orders of the rows.
void expect_digits(const Regression& problem, double digits) {
  for (const int repeats : {1, 400}) EXPECT_GE(problem.correct_digits(repeats), digits) << repeats;
}

TEST(Certified, Longley) {
  Regression problem{.certified = {-3482258.63459582, 15.0618722713733, -0.358191792925910e-1, -2.02022980381683,
                                   -1.03322686717359, -0.511041056535807e-1, 1829.15146461355}};
  for (std::size_t e = 0; e < std::size(longley); ++e) {
    if (e % 7 == 0) problem.y.push_back(longley[e]);
    problem.a.push_back(e % 7 == 0 ? 1 : longley[e]);
  }
  expect_digits(problem, 10.3);
}

TEST(Certified, Filip) {
  Regression problem{.certified = {-1467.48961422980, -2772.17959193342, -2316.37108160893, -1127.97394098372,
                                   -354.478233703349, -75.1242017393757, -10.8753180355343, -1.06221498588947,
                                   -0.670191154593408e-1, -0.246781078275479e-2, -0.402962525080404e-4}};
  for (std::size_t e = 0; e < std::size(filip); e += 2) problem.add_powers(filip[e + 1], filip[e]);
  expect_digits(problem, 6.8);
}

TEST(Certified, Wampler) {
  Regression exact{.certified = Numbers(6, 1)}, noisy = exact;
  for (int x = 0; x <= 20; ++x) {
    exact.add_powers(x, 1 + x * (1 + x * (1 + x * (1 + x * (1 + x)))));
    noisy.add_powers(x, wampler4[x]);
  }
  expect_digits(exact, 7.9);
  expect_digits(noisy, 7.3);
}

}  // namespace
}  // namespace gable::test
