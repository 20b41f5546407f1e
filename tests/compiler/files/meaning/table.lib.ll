@table = addrspace(1) global float 2.5
