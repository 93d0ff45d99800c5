module kern
  implicit none
  real, volatile :: cell = 0
contains
  subroutine sweep()
    call relax()
    cell = 1
  contains
    subroutine relax()
      integer :: step
      do step = 1, 30000000; cell = cell + 1; end do
    end subroutine
  end subroutine

  subroutine smooth()
    call relax()
    cell = 2
  contains
    subroutine relax()
      integer :: step
      do step = 1, 30000000; cell = cell + 2; end do
    end subroutine
  end subroutine
end module

program demo
  use kern
  implicit none
  integer :: step
  call sweep()
  call smooth()
  do step = 1, 30000000; cell = cell + 3; end do
end program
