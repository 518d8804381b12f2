# Transparent walls.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 6}
      rotations: [0]
    - !Item
      name: WallTransparent
      positions:
      - !Vector3 {x: 20, y: 0, z: 18}
      rotations: [0]
      sizes:
      - !Vector3 {x: 10, y: 3, z: 0.5}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 26}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: GoodGoal
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: WallTransparent
      positions:
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      rotations: [-1, -1, -1]
      sizes:
      - !Vector3 {x: 10, y: 3, z: 0.5}
      - !Vector3 {x: 10, y: 3, z: 0.5}
      - !Vector3 {x: 10, y: 3, z: 0.5}
