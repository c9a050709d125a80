// Inputs from files, and `--dump`.
#include <fmt/format.h>

#include <cstring>

#include "engine/data/safetensors.hpp"
#include "engine/data/tensor_file.hpp"
#include "tests/check/subjects.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using Floats = std::vector<float>;

std::string npy(const Floats& values, const std::string& shape, const std::string& type = "<f4",
                const std::string& fortran = "False") {
  const std::string header =
      "{'descr': '" + type + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }  \n";
  std::string bytes(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  for (auto at = bytes.begin(); type[0] == '>' && at != bytes.end(); at += 4)
    std::reverse(at, at + 4);
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
         bytes;
}

template <class T>
std::vector<T> values_in(const std::filesystem::path& file, const std::string& name) {
  const TensorFile::Bytes bytes = TensorFile(file, name).elements();
  std::vector<T> values(bytes->size() / sizeof(T));
  std::memcpy(values.data(), bytes->data(), bytes->size());
  return values;
}

/// The spec lies in another folder than the one in which opbench runs.
Finished with_fill(const Folder& folder, const std::string& fill,
                   const std::string& command = "list") {
  folder.write("specs/s.yaml",
               "benchmarks:\n- {ops: exp, inputs: [{shape: [2, 3], fill: " + fill + "}]}\n");
  return folder.opbench(command + " specs/s.yaml");
}

TEST_CASE("a file holds 8-bit floats and pairs of nibbles as safetensors spells them") {
  const Folder folder;
  const std::string header = R"({"a":{"dtype":"F8_E4M3","shape":[2,3],"data_offsets":[0,6]},)"
                             R"("b":{"dtype":"F4","shape":[2,6],"data_offsets":[0,6]},)"
                             R"("c":{"dtype":"U8","shape":[2,3],"data_offsets":[0,6]},)"
                             R"("d":{"dtype":"F4","shape":[4,3],"data_offsets":[0,6]}})";
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  folder.write("q.safetensors", length + header + "abcdef");
  const auto list = [&](const std::string& name, const std::string& dtype) {
    folder.write("s.yaml",
                 fmt::format("benchmarks:\n- {{ops: exp, inputs: [{{shape: [2, 3], dtype: "
                             "{}, fill: {{file: q.safetensors, name: {}}}}}]}}\n",
                             dtype, name));
    const Finished listed = folder.opbench("list s.yaml");
    return listed.out + listed.err;
  };
  CHECK(list("a", "torch.float8_e4m3fn").find("exp/2x3.f8e4m3@") != std::string::npos);
  CHECK(list("b", "float4_e2m1fn_x2").find("exp/2x3.f4x2@") != std::string::npos);
  CHECK(list("c", "i4x2").find("exp/2x3.i4x2@") != std::string::npos);
  CHECK(list("b", "i4x2").find("holds f4x2, but this input is i4x2") != std::string::npos);
  CHECK(list("d", "f4x2").find("not whole bytes") != std::string::npos);

  const NamedTensor pairs{"x", {f4x2, {1, 2}, {2, 1}}, reinterpret_cast<const std::byte*>("xy")};
  write_safetensors(folder / "w.safetensors", {&pairs, 1}, {});
  CHECK(read_file(folder / "w.safetensors").find("[1,4]") != std::string::npos);
  CHECK(values_in<char>(folder / "w.safetensors", "x") == std::vector{'x', 'y'});
}

const Floats six{1, 2, 3, 4, 5, -6};

TEST_CASE("a file's values reach the kernel, and its id follows them and not their format") {
  const Folder folder;
  std::filesystem::create_directory(folder / "specs");
  folder.write("specs/c.npy", npy(six, "(2, 3)"));
  folder.write("specs/fortran.npy", npy({1, 4, 2, 5, 3, -6}, "(2, 3)", "<f4", "True"));
  folder.write("specs/big.npy", npy(six, "(2, 3)", ">f4"));
  folder.write("specs/other.npy", npy({1, 2, 3, 4, 5, 6}, "(2, 3)"));
  const NamedTensor x{"x", {f32, {2, 3}, {3, 1}}, reinterpret_cast<const std::byte*>(six.data())};
  write_safetensors(folder / "specs/two.safetensors",
                    std::array{NamedTensor{"a", {i8, {3}, {1}}, x.data}, x}, {});

  const std::string id = with_fill(folder, "{file: c.npy}").out;
  CHECK(id == "exp/2x3@c4f420a3/f32/cpu\n");
  for (const char* fill :
       {"{file: fortran.npy}", "{file: big.npy}", "{file: two.safetensors, name: x}"}) {
    CHECK(with_fill(folder, fill).out == id);
  }
  CHECK(with_fill(folder, "{file: other.npy}").out != id);

  with_fill(
      folder, "{file: fortran.npy}",
      "run -o out.json --dump wrong --backend subjects:kind=garbage" + with_subjects + quickly);
  const std::filesystem::path dump =
      folder / read_results(folder / "out.json").results.at(0).check.value().dump;
  CHECK(values_in<float>(dump, "input0") == six);
  CHECK(values_in<double>(dump, "expected0").at(5) == std::exp(-6.0));
  CHECK(values_in<float>(dump, "actual0").at(5) == 1.25F * std::exp(-6.F));
  CHECK(folder.opbench("list out.json").out == id);
}

TEST_CASE("a file that does not fit, or is damaged, is refused with the place and the cause") {
  const Folder folder;
  std::filesystem::create_directory(folder / "specs");
  const NamedTensor x{"x", {f32, {2, 3}, {3, 1}}, reinterpret_cast<const std::byte*>(six.data())};
  write_safetensors(folder / "whole", std::array{x, NamedTensor{"y", x.geometry, x.data}}, {});
  const std::string two = folder.read("whole");
  const std::string good = npy(six, "(2, 3)");
  const std::vector<std::tuple<std::string, std::string, std::string>> rows{
      {npy(six, "(3, 2)"), "", "shape [3, 2], but this input is [2, 3]"},
      {npy(six, "(2, 3)", "<i4"), "", "holds i32, but this input is f32"},
      {npy(six, "(2, 3)", "<c8"), "", "'<c8', which is none of opbench's dtypes"},
      {npy(six, "(-2, 3)"), "", "no tensor has its shape"},
      {npy(six, "(99999999999, 99999)"), "", "cut short"},
      {good.substr(0, good.size() - 1), "", "cut short"},
      {good.substr(0, 30), "", "ends within its header"},
      {good, ", name: x", "remove `name`"},
      {"", "", "neither a .npy nor a .safetensors"},
      {"PK\x03\x04 and so on", "", "archive"},
      {two, "", "holds 2 tensors; choose one"},
      {two, ", name: z", "unknown tensor 'z'"},
      {two.substr(0, two.size() - 4), ", name: y", "cut short"},
      {two.substr(0, 9) + '!' + two.substr(10), ", name: x", "is damaged"}};
  for (const auto& [bytes, keys, cause] : rows) {
    folder.write("specs/data", bytes);
    const Finished run = with_fill(folder, "{file: data" + keys + "}");
    CHECK(run.status == 2);
    CHECK_THAT(run.err, ContainsSubstring("s.yaml:2:"));
    CHECK_THAT(run.err, ContainsSubstring(cause));
  }
  CHECK_THAT(with_fill(folder, "{file: absent.npy}").err, ContainsSubstring("No such file"));
}

TEST_CASE("a file that changes after it was read is noticed") {
  const Folder folder;
  folder.write("x.npy", npy(six, "(6,)"));
  const TensorFile file(folder / "x.npy", "");
  folder.write("x.npy", npy(Floats(6), "(6,)"));
  CHECK_THROWS_WITH(file.elements(), ContainsSubstring("changed during the sweep"));
}

TEST_CASE("a dump holds the hard values that failed, and a folder that cannot be made is refused") {
  const Folder folder;
  const Sweep run =
      on_subjects(folder, "check", "--op softmax --backend subjects:kind=no_maximum --dump wrong");
  CHECK(std::distance(std::filesystem::directory_iterator(folder / "wrong"), {}) >= 1);
  const Check& check = run.stored.results.at(0).check.value();
  const BadElement& bad = check.first_bad.value();
  CHECK(values_in<float>(folder / check.dump, "input0").at(bad.index) == bad.inputs.at(0).second);
  CHECK(folder.opbench("run --op relu --dump out.json/below").status == 2);
}

}  // namespace
}  // namespace opbench::test
