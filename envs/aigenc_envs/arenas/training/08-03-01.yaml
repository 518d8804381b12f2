# Food is behind one of two screens.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 10, y: 0, z: 24}
      - !Vector3 {x: 30, y: 0, z: 24}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 8, y: 3, z: 1}
      - !Vector3 {x: 8, y: 3, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 8, y: 0, z: 28}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 10, y: 0, z: 24}
      - !Vector3 {x: 30, y: 0, z: 24}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 8, y: 3, z: 1}
      - !Vector3 {x: 8, y: 3, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 32, y: 0, z: 28}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
