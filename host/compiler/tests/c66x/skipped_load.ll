; A load that is skipped leaves anything in its register, so its top bit is no Boolean any more.

; MIR: after chain
; MIR: [[TOP:v[0-9]+]] = shru {{v[0-9]+}}, 7
; MIR: cmpeq [[TOP]], 0
; MIR: after lower
declare void @first()
declare void @second()
declare void @third()

define void @choose(ptr %p, i32 %a, i32 %b, i32 %c) noinline optnone {
start:
  %is_less = icmp slt i32 %a, %b
  br i1 %is_less, label %one, label %load
load:
  %byte = load i8, ptr %p
  %word = zext i8 %byte to i32
  %is_greater = icmp sgt i32 %word, %c
  br i1 %is_greater, label %one, label %top
top:
  %bit = lshr i32 %word, 7
  %is_set = icmp ne i32 %bit, 0
  br i1 %is_set, label %two, label %three
one:
  call void @first()
  ret void
two:
  call void @second()
  ret void
three:
  call void @third()
  ret void
}
