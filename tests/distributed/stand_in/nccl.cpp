// NCCL's calls on top of MPI, for the emulated GPU, whose memory is the host's. It shows that Gable's calls pair up and
// move the right bytes on several ranks. It shows nothing of streams.
#include <mpi.h>
#include <nccl.h>

#include <vector>

namespace {

std::vector<MPI_Request> posted;

MPI_Datatype native(ncclDataType_t type) {
  return type == ncclFloat32   ? MPI_FLOAT
         : type == ncclFloat64 ? MPI_DOUBLE
         : type == ncclInt64   ? MPI_INT64_T
                               : MPI_BYTE;
}

ncclResult_t result(int status) { return status == MPI_SUCCESS ? ncclSuccess : ncclInternalError; }

}  // namespace

struct ncclComm {
  MPI_Comm ranks;
};

const char* ncclGetErrorString(ncclResult_t /*status*/) { return "the stand-in failed"; }
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  *id = {{1, 0, 2}};
  return ncclSuccess;
}
ncclResult_t ncclCommInitRank(ncclComm_t* comm, int /*ranks*/, ncclUniqueId id, int rank) {
  if (id.internal[2] != 2) return ncclInvalidArgument;
  *comm = new ncclComm;
  return result(MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &(*comm)->ranks));
}
ncclResult_t ncclCommDestroy(ncclComm_t comm) {
  delete comm;
  return ncclSuccess;
}
ncclResult_t ncclCommAbort(ncclComm_t comm) { return ncclCommDestroy(comm); }

ncclResult_t ncclGroupStart() { return ncclSuccess; }
ncclResult_t ncclGroupEnd() {
  const int status = MPI_Waitall(static_cast<int>(posted.size()), posted.data(), MPI_STATUSES_IGNORE);
  posted.clear();
  return result(status);
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t op,
                           ncclComm_t comm, cudaStream_t /*stream*/) {
  if (op != ncclSum) return ncclInvalidArgument;
  return result(MPI_Iallreduce(from == to ? MPI_IN_PLACE : from, to, count, native(type), MPI_SUM, comm->ranks,
                               &posted.emplace_back()));
}
ncclResult_t ncclAllGather(const void* from, void* to, size_t count, ncclDataType_t type, ncclComm_t comm,
                           cudaStream_t /*stream*/) {
  return result(
      MPI_Iallgather(from, count, native(type), to, count, native(type), comm->ranks, &posted.emplace_back()));
}
ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t /*stream*/) {
  return result(MPI_Isend(from, count, native(type), peer, 0, comm->ranks, &posted.emplace_back()));
}
ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t /*stream*/) {
  return result(MPI_Irecv(to, count, native(type), peer, 0, comm->ranks, &posted.emplace_back()));
}
