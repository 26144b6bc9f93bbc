/* Several processes, over NCCL. */

%{
#include "script/world.h"
%}

%inline %{
typedef double seconds_option;
typedef int world_rank, optional_rank;
typedef const cu_value *any_array, *any_array_option;
%}

%parameter(seconds_option, cu_take_seconds("$1_name"))
%parameter(world_rank, cu_take_rank("$1_name", CU_REQUIRED))
%parameter(optional_rank, cu_take_rank("$1_name", CU_OPTIONAL))
%parameter(any_array, cu_take_any_array("$1_name", CU_REQUIRED))
%parameter(any_array_option, cu_take_any_array("$1_name", CU_OPTION))

%rename(world) cu_world_join;
%doc cu_world_join "(*, timeout=None)
This process's place among those that mpirun, srun or torchrun started; alone, a world of one. The
first call waits for the others, and makes the local rank's GPU the default device. timeout is how
many seconds to wait for another rank from now on.";
cu_world *cu_world_join(seconds_option timeout);

%property(cu_world, int, rank, cu_world_rank(self), "This process's number, from 0.")
%property(cu_world, int, size, cu_world_size(self), "How many ranks there are.")
%property(cu_world, int, local_rank, cu_world_local_rank(self),
          "This process's number among those on its machine.")
%property(cu_world, cu_device *, device, cu_world_device(self), "Where its arrays must be.")
%property(cu_world, bool, timeout, cu_return(cu_float(cu_world_timeout(self))),
          "How many seconds it waits for another rank.")

%extend cu_world {
  %rename(all_reduce) reduced;
  %doc reduced "(a, op='sum', *, out=None)
  Combines every rank's a, element by element, with 'sum', 'prod', 'min', 'max' or 'avg'. The
  result goes into out, or else a, which is returned.";
  bool reduced(any_array a, optional_text op, any_array_option out) {
    return cu_return_all_reduce($self, a, op, out);
  }

  %rename(broadcast) shared;
  %doc shared "(a, root=0)
  Overwrites a with the root rank's, and returns it.";
  bool shared(any_array a, optional_rank root) { return cu_return_broadcast($self, a, root); }

  %rename(all_gather) gathered;
  %doc gathered "(a, *, out=None)
  Every rank's a, joined along the first axis, in out or a new array.";
  bool gathered(any_array a, any_array_option out) { return cu_return_all_gather($self, a, out); }

  %rename(reduce_scatter) scattered;
  %doc scattered "(a, op='sum', *, out=None)
  This rank's share, along the first axis, of what all_reduce would give, in out or a new array.";
  bool scattered(any_array a, optional_text op, any_array_option out) {
    return cu_return_reduce_scatter($self, a, op, out);
  }

  %rename(send) sent;
  %doc sent "(a, to)
  Sends a to that rank, which must recv an array of the same size.";
  bool sent(any_array a, world_rank to) { return cu_return_send($self, a, to); }

  %rename(recv) received;
  %doc received "(a, source)
  Overwrites a with what that rank sends, and returns it.";
  bool received(any_array a, world_rank source) { return cu_return_recv($self, a, source); }

  %rename(exchange) exchanged;
  %doc exchanged "(outgoing, incoming, to=None, source=None)
  Sends and receives at once, so that a ring of ranks cannot deadlock, and returns incoming. Leaving
  out a rank leaves out that half.";
  bool exchanged(any_array outgoing, any_array incoming, optional_rank to, optional_rank source) {
    return cu_return_exchange($self, outgoing, incoming, to, source);
  }

  %doc barrier "()
  Waits until every rank's current stream has come this far.";
  bool barrier();
}
