// MIR: after select
// MIR: = ldw
// MIR-NEXT: b v
void a(void), b(void), c(void), d(void), e(void), f(void);

void dispatch(int code)
{
    switch (code) {
    case 0: return a();
    case 1: return b();
    case 2: return c();
    case 4: return d();
    case 5: return e();
    case 6: return f();
    }
}
