! Built by the tests themselves.
module kern
contains
  subroutine sweep(a)
    real :: a(:)
    integer :: i
    !$omp parallel do
    do i = 1, size(a)
      a(i) = sqrt(a(i))
    end do
  end subroutine
end module

subroutine legacy(a)
  real :: a
  a = a + 1
end subroutine

program demo
  use kern
  real :: a(8) = 2
  call sweep(a)
  call legacy(a(1))
  print *, a(1)
end program
