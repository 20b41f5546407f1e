; Describes a thread's stop as a Lane of docs/cpu-abi.md, unless there is no place for that.
define void @__gpukernel_record(ptr %record, i32 %stop, i32 %site, i32 %value, i32 %from, i64 %lanes) alwaysinline {
  %is_wanted = icmp ne ptr %record, null
  br i1 %is_wanted, label %write, label %done
write:
  %source = urem i32 %from, SUBGROUP_SIZE
  %a = insertvalue { i32, i32, i32, i32, i64 } poison, i32 %stop, 0
  %number = call i32 @site_number(i32 %site)
  %b = insertvalue { i32, i32, i32, i32, i64 } %a, i32 %number, 1
  %c = insertvalue { i32, i32, i32, i32, i64 } %b, i32 %value, 2
  %d = insertvalue { i32, i32, i32, i32, i64 } %c, i32 %source, 3
  %lane = insertvalue { i32, i32, i32, i32, i64 } %d, i64 %lanes, 4
  store { i32, i32, i32, i32, i64 } %lane, ptr %record
  br label %done
done:
  ret void
}
