; An alias may name another that comes after it.

; ASM: function:
; ASM-NEXT: 00000000
; ASM-NEXT: inner:
; ASM-NEXT: 00000004
; ASM-NEXT: outer:
; ASM-NEXT: 00000008
target datalayout = "e-p:32:32-i64:64-n32-S64"

@outer = alias i8, getelementptr (i8, ptr @inner, i32 4)
@inner = alias i8, getelementptr (i8, ptr @function, i32 4)

define i32 @function(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  ret i32 %product
}
