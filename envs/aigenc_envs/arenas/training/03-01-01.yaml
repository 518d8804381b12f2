# Food among scattered walls.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: GoodGoal
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      rotations: [-1, -1, -1]
      sizes:
      - !Vector3 {x: 8, y: 3, z: 1}
      - !Vector3 {x: 8, y: 3, z: 1}
      - !Vector3 {x: 8, y: 3, z: 1}
  1: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: GoodGoal
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      rotations: [-1, -1, -1, -1, -1]
      sizes:
      - !Vector3 {x: 4, y: 3, z: 4}
      - !Vector3 {x: 4, y: 3, z: 4}
      - !Vector3 {x: 4, y: 3, z: 4}
      - !Vector3 {x: 4, y: 3, z: 4}
      - !Vector3 {x: 4, y: 3, z: 4}
